"""Makes the calls that it reads from standard input with Svix's client, and prints a line for each."""

import dataclasses
import functools
import json
import sys
import typing

import pydantic
from pydantic.alias_generators import to_snake
from svix.api import Svix, SvixOptions
from svix.exceptions import HttpError, HTTPValidationError


@functools.cache
def client_with(key):
    return Svix(key, SvixOptions(server_url=sys.argv[1]))


def argument_of(kind, value):
    if dataclasses.is_dataclass(kind):
        fields = typing.get_type_hints(kind)
        given = {to_snake(name): item for name, item in value.items()}
        return kind(**{name: argument_of(fields[name], item) for name, item in given.items()})
    return pydantic.TypeAdapter(kind).validate_python(value)


def call(key, path, args):
    method = functools.reduce(getattr, map(to_snake, path), client_with(key))
    kinds = typing.get_type_hints(method).values()
    result = method(*map(argument_of, kinds, args))
    return result and result.model_dump(mode="json", by_alias=True)


for line in sys.stdin:
    try:
        outcome = {"result": call(**json.loads(line))}
    except (HttpError, HTTPValidationError) as error:
        outcome = {"error": {"code": error.status_code, "body": error.to_dict()}}
    except Exception as error:
        outcome = {"error": {"message": repr(error)}}
    print(json.dumps(outcome), flush=True)
