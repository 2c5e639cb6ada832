// Makes the calls that it reads from standard input with Svix's client, and prints a line for each.
package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"net/url"
	"os"
	"reflect"
	"strings"

	svix "github.com/svix/svix-webhooks/go"
)

type call struct {
	Key  string
	Path [2]string
	Args []json.RawMessage
}

type object map[string]any

func exported(name string) string { return strings.ToUpper(name[:1]) + name[1:] }

func (c call) perform(server *url.URL) (any, error) {
	client, err := svix.New(c.Key, &svix.SvixOptions{ServerUrl: server})
	if err != nil {
		return nil, err
	}
	method := reflect.ValueOf(client).Elem().FieldByName(exported(c.Path[0])).MethodByName(exported(c.Path[1]))
	args := []reflect.Value{reflect.ValueOf(context.Background())}
	for i := 0; i < method.Type().NumIn()-1; i++ {
		arg := reflect.New(method.Type().In(i + 1))
		if i < len(c.Args) {
			decoder := json.NewDecoder(bytes.NewReader(c.Args[i]))
			decoder.DisallowUnknownFields()
			if err := decoder.Decode(arg.Interface()); err != nil {
				return nil, err
			}
		}
		args = append(args, arg.Elem())
	}
	results := method.Call(args)
	err, _ = results[len(results)-1].Interface().(error)
	return results[0].Interface(), err
}

func main() {
	server, err := url.Parse(os.Args[1])
	if err != nil {
		panic(err)
	}
	calls, outcomes := json.NewDecoder(os.Stdin), json.NewEncoder(os.Stdout)
	for calls.More() {
		var next call
		if err := calls.Decode(&next); err != nil {
			panic(err)
		}
		result, err := next.perform(server)
		outcome := object{"result": result}
		var response *svix.Error
		if errors.As(err, &response) && json.Valid(response.Body()) {
			outcome = object{"error": object{"code": response.Status(), "body": json.RawMessage(response.Body())}}
		} else if err != nil {
			outcome = object{"error": object{"message": err.Error()}}
		}
		if err := outcomes.Encode(outcome); err != nil {
			panic(err)
		}
	}
}
