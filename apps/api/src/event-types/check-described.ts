import { EventContent, type Described, type FieldProblem } from '#core';
import { EventSchema } from '#pipeline';
import { Problem } from '../http/problem.js';

/** Refuses a schema that cannot be used, or an example that does not fit it. `prefix` says where they are in the body. */
export async function checkDescribed(type: string, described: Described, prefix = ''): Promise<void> {
  const fault = described.schema !== null && (await new EventSchema(described.schema).fault());
  if (fault) throw Problem.inField(`${prefix}schema`, `cannot be used: ${fault}`);
  const violation = await violationIn(type, described);
  if (!violation) return;
  throw Problem.inFields([{ ...violation, field: prefix + violation.field.replace('data', 'example') }]);
}

export async function violationIn(
  type: string,
  { schema, example }: Described,
): Promise<FieldProblem | undefined> {
  if (schema === null || example === null) return undefined;
  return new EventSchema(schema).check(new EventContent(type, Buffer.from(`{"data":${example}}`)), '');
}
