// What a source's `changes` may say.
import { z } from 'zod';
import { name } from '../../event/fields.js';

export const OPERATIONS = ['insert', 'update', 'delete', 'snapshot', 'truncate'] as const;
export type Operation = (typeof OPERATIONS)[number];

/** Gives a type to the changes that fit it. */
export interface ChangeRule {
  type: string;
  /** With or without its schema. Any, if left out. */
  table?: string;
  operations: Operation[];
  /** One of these columns must have changed. */
  changed?: string[];
  /** Each column must have one of its values now, which was not so before. */
  became?: [column: string, values: string[]][];
}

export interface ChangeReading {
  rules: ChangeRule[];
  /** What to do when a change lacks a value that is needed. */
  missingValues: 'reject' | 'send';
  /** Each form of the placeholder for a value that the database did not give, as JSON. */
  placeholders: Set<string>;
}

function oneOrMore<Item>(item: z.ZodType<Item>, error: string): z.ZodType<Item[]> {
  return z.union([item.transform((one) => [one]), z.array(item).min(1, error)], { error });
}

const column = z
  .string()
  .regex(/^(?!(row|before|after|value)\.)[^,]+$/, "must be a column's name alone, such as status");

export const changeRule = z
  .strictObject({
    type: name.regex(/^[^*]*$/, 'must be one type, with no *'),
    table: z
      .string()
      .regex(/^[^*,|]+$/, 'must be one table, such as payments or public.payments')
      .optional()
      .describe('Any, if left out.'),
    operation: oneOrMore(z.enum(OPERATIONS), `must be one or more of ${OPERATIONS.join(', ')}`)
      .optional()
      .describe('If left out: update with changed, and insert or update with became.'),
    changed: oneOrMore(column, 'must be a column, or a list of columns')
      .optional()
      .describe('Fits if any of these columns changed.'),
    became: z
      .record(column, oneOrMore(z.string(), 'must be a value, or a list of values'))
      .refine((columns) => Object.keys(columns).length > 0, 'must name a column')
      .optional()
      .describe('Fits if the columns have these values now, and did not before.'),
  })
  .transform(({ type, table, operation, changed, became }, context): ChangeRule => {
    const possible: Operation[] | undefined = changed ? ['update'] : became && ['insert', 'update'];
    const operations = operation ?? possible ?? [];
    const refuse = (message: string): void =>
      context.addIssue({ code: 'custom', path: ['operation'], message });
    if (operations.length === 0) refuse('is required, unless changed or became is given');
    if (possible && operations.some((one) => !possible.includes(one))) {
      refuse(`must be ${possible.join(' or ')}, since ${changed ? 'changed' : 'became'} is given`);
    }
    return { type, table, operations, changed, became: became && Object.entries(became) };
  });

/** Whether `earlier` takes every change of this operation that `rule` is for. */
export function shadows(earlier: ChangeRule, rule: ChangeRule, operation: Operation): boolean {
  const hasTable = earlier.table === undefined || earlier.table === rule.table;
  return hasTable && !earlier.changed && !earlier.became && earlier.operations.includes(operation);
}
