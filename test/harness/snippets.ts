import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { execa } from 'execa';
import { pathOf, pythonWith } from '#local-stack';
import { snippetUnder as snippetIn } from '../../apps/console/src/text/markdown-snippet.js';
import { temporaryDirectory } from './servers.js';

const ROOT = fileURLToPath(new URL('../..', import.meta.url));

/** Runs a snippet on a JSON list of `{secret, headers, body}`, and prints true, false or error for each. */
export type SnippetRunner = (snippet: string, input: string) => Promise<{ stdout: string }>;

/** The first block of code under a heading. */
export async function snippetUnder(page: string, heading: string): Promise<string> {
  return snippetIn(await readFile(join(ROOT, page), 'utf8'), heading);
}

export const runJavaScript: SnippetRunner = (snippet, input) => {
  const program = `${snippet}
import { json } from 'node:stream/consumers';
for (const { secret, headers, body } of await json(process.stdin)) {
  try {
    console.log(String(isAuthentic(secret, headers, Buffer.from(body))));
  } catch {
    console.log('error');
  }
}`;
  return execa(process.execPath, ['--input-type=module', '--eval', program], { cwd: ROOT, input });
};

function pythonProgram(snippet: string): string {
  return `${snippet}
import json, sys
for case in json.load(sys.stdin.buffer):
    try:
        print(json.dumps(is_authentic(case["secret"], case["headers"], case["body"].encode())))
    except ValueError:
        print("error")`;
}

// These flags leave only the standard library to import.
export const runPython: SnippetRunner = async (snippet, input) =>
  execa(await pathOf('python'), ['-I', '-S', '-c', pythonProgram(snippet)], { input });

/** The environment of the Kafka clients has that package, and sharing it saves installing another. */
export const runPythonWithCryptography: SnippetRunner = async (snippet, input) => {
  const python = await pythonWith(join(ROOT, 'test/harness/confluent/requirements.txt'));
  return execa(python, ['-I', '-c', pythonProgram(snippet)], { input });
};

const GO_MAIN = `package main

import (
	"encoding/json"
	"fmt"
	"os"
	"snippet/webhooks"
)

type headers map[string]string

func (h headers) Get(name string) string { return h[name] }

func main() {
	var cases []struct {
		Secret, Body string
		Headers      headers
	}
	if err := json.NewDecoder(os.Stdin).Decode(&cases); err != nil {
		panic(err)
	}
	for _, c := range cases {
		if ok, err := webhooks.IsAuthentic(c.Secret, c.Headers, []byte(c.Body)); err != nil {
			fmt.Println("error")
		} else {
			fmt.Println(ok)
		}
	}
}`;

export const runGo: SnippetRunner = async (snippet, input) => {
  const cwd = await temporaryDirectory();
  await mkdir(join(cwd, 'webhooks'));
  await writeFile(join(cwd, 'webhooks', 'webhooks.go'), snippet);
  await writeFile(join(cwd, 'main.go'), GO_MAIN);
  await writeFile(join(cwd, 'go.mod'), 'module snippet\n\ngo 1.18\n');
  const offline = { GOPROXY: 'off', GOTOOLCHAIN: 'local', GOWORK: 'off', CGO_ENABLED: '0' };
  return execa(await pathOf('go'), ['run', '.'], { cwd, input, env: offline });
};
