import { STATUS_CODES } from 'node:http';
import { z } from 'zod';
import { describeProblems, type FieldProblem } from '#core';

export const problemDocument = z
  .object({
    type: z.string(),
    title: z.string(),
    status: z.int(),
    detail: z.string(),
    errors: z.array(z.object({ field: z.string(), message: z.string() })).optional(),
  })
  .meta({ id: 'Problem', description: 'An RFC 9457 problem document. `errors` names the fields at fault.' });

/** Throw one to answer with it. */
export class Problem extends Error {
  constructor(
    readonly status: number,
    detail: string,
    readonly errors: FieldProblem[] = [],
  ) {
    super(detail);
  }

  static inFields(errors: FieldProblem[], status = 400): Problem {
    return new Problem(status, describeProblems(errors), errors);
  }

  toDocument(): z.infer<typeof problemDocument> {
    const { status, message: detail, errors } = this;
    const title = STATUS_CODES[status] ?? 'Error';
    return { type: 'about:blank', title, status, detail, errors: errors.length > 0 ? errors : undefined };
  }
}

/** Answers 404 if the thing is not there. */
export function found<Thing>(thing: Thing | null | undefined, kind: string): Thing {
  if (thing === null || thing === undefined) throw new Problem(404, `there is no such ${kind}`);
  return thing;
}
