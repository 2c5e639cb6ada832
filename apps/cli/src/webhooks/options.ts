import type { Schemas } from '#sdk';
import type { Context } from '../client/connection.js';
import { UsageError } from '../client/exit-code.js';
import { printResult } from '../terminal/output.js';
import { details } from '../terminal/table.js';
import { paragraphs } from '../terminal/words.js';

type Options = Schemas['DeliveryOptions'];

interface FieldsSchema {
  properties: Record<string, { title?: string; description?: string }>;
  required?: string[];
}

export async function showOptions(
  context: Context,
  type: string | undefined,
  query: { tenant?: string },
): Promise<void> {
  const { data } = await context.api.get('/api/delivery-options', { query });
  const offered = data.destinations.filter((destination) => destination.offered);
  const names = offered.map((destination) => destination.type).join(', ') || 'none';
  if (type === undefined) {
    printResult(context, data, describeOptions(data, names));
    return;
  }
  const destination = offered.find((one) => one.type === type);
  if (!destination) throw new UsageError(`There is no ${type} here. The types of destination are: ${names}.`);
  printResult(context, destination, describeType(destination));
}

function describeOptions({ retry_schedule: retries, aws_role, ...options }: Options, types: string): string {
  return details({
    Destinations: types,
    'AWS principal': aws_role?.principal,
    'AWS external id': aws_role?.external_id,
    'Requests come from': options.egress_addresses.join(', '),
    'New URLs': options.verifies_urls ? 'must echo a challenge' : null,
    'Usual retries': retries.default.join(', '),
    'Own retries': `up to ${retries.max_steps} steps of ${retries.min_step} or more, within ${retries.max_total}`,
  });
}

function describeType({ type, title, schema, access_steps }: Options['destinations'][number]): string {
  const { properties, required = [] } = schema as unknown as FieldsSchema;
  const fields = Object.entries(properties).map(([name, field]): [string, string] => [
    required.includes(name) ? name : `[${name}]`,
    name === 'type' ? type : (field.description ?? field.title ?? ''),
  ]);
  const steps = access_steps.map((step, index) => `${index + 1}. ${step}`);
  return paragraphs(title, details(Object.fromEntries(fields)), steps.join('\n'));
}
