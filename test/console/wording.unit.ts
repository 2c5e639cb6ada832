// Customers read the API's errors and explanations in the console, so these must be in the screen's words.
import { readFileSync, readdirSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { HooklineError } from '@hookline/sdk';
import ts from 'typescript';
import { explain, nameOfField } from '../../apps/console/src/api/problems.js';
import { bodyOf, callsIn, type OpenApi } from '../../apps/console/src/screens/reference/document.js';
import { API_WORDS } from '../harness/api-words.js';

/** What these say goes only to programs and operators. */
const NOT_FOR_CUSTOMERS =
  /\.test\.ts$|^svix\/|(http\/openapi|importer|logo|encryption\.service|event-types\.service|audit\.\w+|sign-ins)\.ts$/;
const ALSO_NOT_FOR_CUSTOMERS = [
  'is required, since HOOKLINE_DEFAULT_TENANT is not set',
  'cannot be true: every topic within HOOKLINE_TOPIC_BUDGET is taken',
];

/** Calls whose text is for the API reference or the log, or is SQL. */
const OTHER_READERS =
  /^(Route|Api\w+|Error|describe|meta|setDescription|query|(and|or)?[wW]here|\w+Join\w*|\w*[sS]elect|Raw|every|warn|info|error)$/;

/** Every text of several words in a file, with … for each value that is put into it. */
function sentencesIn(node: ts.Node): string[] {
  if (ts.isCallExpression(node) || ts.isNewExpression(node)) {
    const { expression } = node;
    const called = ts.isPropertyAccessExpression(expression) ? expression.name : expression;
    if (ts.isIdentifier(called) && OTHER_READERS.test(called.text)) return sentencesIn(expression);
  }
  const own = ts.isTemplateExpression(node)
    ? [node.head, ...node.templateSpans.map(({ literal }) => literal)].map(({ text }) => text).join('…')
    : ts.isStringLiteralLike(node) && node.text;
  const sentences =
    own && /[a-z] [a-z]/.test(own) && !/\b(SELECT|UPDATE|INSERT|DELETE FROM)\b/.test(own) ? [own] : [];
  ts.forEachChild(node, (child) => void sentences.push(...sentencesIn(child)));
  return sentences;
}

function sentencesOf(path: string): string[] {
  return sentencesIn(ts.createSourceFile(path, readFileSync(path, 'utf8'), ts.ScriptTarget.Latest));
}

test("no error, story or diagnosis that a customer can get has the API's words", () => {
  const sentences = readdirSync('apps/api/src', { recursive: true, encoding: 'utf8' })
    .filter((path) => path.endsWith('.ts') && !NOT_FOR_CUSTOMERS.test(path))
    .map((path) => `apps/api/src/${path}`)
    .concat(
      ['diagnosis', 'failure-diagnoses', 'status-diagnoses'].map(
        (name) => `libs/core/src/delivery/${name}.ts`,
      ),
    )
    .flatMap(sentencesOf);

  expect(sentences).toContain('the endpoint is disabled; enable it first');
  expect(sentences.filter((text) => API_WORDS.test(text) && !ALSO_NOT_FOR_CUSTOMERS.includes(text))).toEqual(
    [],
  );
});

test('every field in the OpenAPI document has a name for the screen', () => {
  const fields = new Set<string>();
  JSON.parse(
    readFileSync('docs/openapi.json', 'utf8'),
    (key, value: { in?: string; name: string } | null) => {
      if (key === 'properties') for (const field of Object.keys(value ?? {})) fields.add(field);
      if (value?.in === 'query') fields.add(value.name);
      return value;
    },
  );

  expect(fields).toContain('webhook_id');
  expect([...fields].map(nameOfField).filter((name) => API_WORDS.test(name))).toEqual([]);
});

test('the API reference offers only the fields that can be set', () => {
  const document = JSON.parse(readFileSync('docs/openapi.json', 'utf8')) as OpenApi;
  const call = callsIn(document).find(({ method, path }) => method === 'POST' && path === '/api/keys')!;
  expect(bodyOf(document, call).map(({ name }) => name)).toEqual([
    'name',
    'role',
    'tenant',
    'webhook_id',
    'expires_at',
  ]);
});

const failure = (problem: Partial<HooklineError['problem']>) =>
  new HooklineError({ type: 'about:blank', title: '', status: 400, detail: '', ...problem });

test("users' own text stays as they wrote it", () => {
  const errors = [
    { field: 'headers.my_webhook key', message: 'must be the name of an HTTP header' },
    { field: 'events.2', message: 'has "webhook_sent PATCH", which is probably two types' },
  ];
  expect(explain(failure({ code: 'invalid_fields', errors }), false)).toBe(
    'Custom headers: “my_webhook key” must be the name of an HTTP header. ' +
      'Events: Has "webhook_sent PATCH", which is probably two types.',
  );
  expect(explain(failure({ detail: 'data.order_id is required' }), true)).toBe('data.order_id is required.');
});

test("only an operator is told the details of the service's own faults", () => {
  const outage = failure({ status: 503, detail: 'Postgres is unavailable; try again' });
  expect(explain(outage, true)).toContain('Postgres');
  expect(explain(outage, false)).not.toContain('Postgres');
});
