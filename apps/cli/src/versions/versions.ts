import type { BodyOf, QueryOf, Schemas } from '#sdk';
import type { Context } from '../client/connection.js';
import { EXIT, Failure, UsageError } from '../client/exit-code.js';
import { findEventType } from '../event-types/edit.js';
import { textOr } from '../input/read-input.js';
import { confirm, type ConfirmOptions } from '../terminal/confirm.js';
import { printResult } from '../terminal/output.js';
import { table } from '../terminal/table.js';
import { paragraphs } from '../terminal/words.js';

type TypeFields = BodyOf<'put', '/api/event-types/{name}'>;
type SetOptions = Partial<
  Record<'transform' | 'schema' | 'example' | 'currentSchema' | 'currentExample', string>
>;

export async function listVersions(context: Context, { tenant }: { tenant?: string }): Promise<void> {
  const { data } = await context.api.get('/api/versions', { query: { tenant } });
  const listed = table(
    {
      version: ({ version }) => version,
      is: ({ version }) =>
        [version === data.current && 'current', version === data.pinned && 'pinned']
          .filter(Boolean)
          .join(', ') || null,
      'changed after it': ({ types }) => types.join(', ') || null,
    },
    data.versions,
  );
  printResult(context, data, data.versions.length > 0 ? listed : 'There are no versions.');
}

export async function setVersion(
  context: Context,
  name: string,
  date: string,
  options: SetOptions,
): Promise<void> {
  const type = await findEventType(context, name);
  if (!type) {
    throw new Failure(
      `There is no event type ${name}. Add it first with \`hookline event-types set\`.`,
      EXIT.notFound,
    );
  }
  const before = type.versions?.[date];
  const transform = await textOr(options.transform, before?.transform);
  if (!transform) throw new UsageError('A new version needs --transform.');
  const version = {
    transform,
    schema_json: await textOr(options.schema, before?.schema_json),
    example_json: await textOr(options.example, before?.example_json),
  };
  const saved = await save(context, type, {
    schema_json: await textOr(options.currentSchema, type.schema_json),
    example_json: await textOr(options.currentExample, type.example_json),
    versions: { ...type.versions, [date]: version },
  });
  const made = saved.versions?.[date]?.made_example_json;
  const tried = made
    ? `Its transform makes this of the example:\n${made}`
    : 'Its transform was not tried, since there is no newer example.';
  printResult(context, saved, paragraphs(`Saved version ${date} of ${name}.`, tried));
}

export async function removeVersion(
  context: Context,
  name: string,
  date: string,
  options: ConfirmOptions,
): Promise<void> {
  const { data: type } = await context.api.get('/api/event-types/{name}', { path: { name } });
  const { [date]: removed, ...versions } = type.versions ?? {};
  if (!removed) throw new UsageError(`${name} has no version ${date}.`);
  await confirm(
    options,
    `Remove version ${date} of ${name}? Webhooks on it or an older one will get another shape.`,
  );
  printResult(context, await save(context, type, { versions }), `Removed version ${date} of ${name}.`);
}

export async function pinTenant(context: Context, tenant: string, date: string): Promise<void> {
  const body = { api_version: date === 'none' ? null : date };
  const { data } = await context.api.patch('/api/tenants/{tenant}', { path: { tenant }, body });
  const taken = data.api_version ? `version ${data.api_version}` : 'no version';
  printResult(context, data, `${tenant}'s new webhooks take ${taken}. Those that it has keep their own.`);
}

export async function compareVersions(
  context: Context,
  id: string,
  { tenant, from, to }: QueryOf<'/api/events/{id}/compare'>,
): Promise<void> {
  const { data } = await context.api.get('/api/events/{id}/compare', {
    path: { id },
    query: { tenant, from, to },
  });
  printResult(context, data, describeComparison(data));
}

function describeComparison({ from, to, changes }: Schemas['Comparison']): string {
  if (!changes) return paragraphs(from.error, to.error);
  if (changes.length === 0) return 'Its data is the same in both versions.';
  return table(
    {
      field: ({ path }) => path,
      [`from ${from.api_version ?? ''}`]: ({ before }) => before,
      [`to ${to.api_version ?? ''}`]: ({ after }) => after,
    },
    changes,
  );
}

async function save(
  { api }: Context,
  type: Schemas['EventType'],
  changes: Partial<TypeFields>,
): Promise<Schemas['EventType']> {
  const { name, description, schema_json, example_json, etag } = type;
  const body = { description, schema_json, example_json, ...changes };
  return (await api.put('/api/event-types/{name}', { path: { name }, body, ifMatch: etag })).data;
}
