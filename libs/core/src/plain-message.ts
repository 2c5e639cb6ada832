import type { z } from 'zod';

const TYPE_NAMES: Record<string, string> = {
  array: 'a list',
  boolean: 'true or false',
  int: 'a whole number',
  object: 'a JSON object',
  record: 'a JSON object',
};

const UNITS: Record<string, string> = { array: ' items', string: ' characters' };

/** Words zod's commonest complaints to follow a field's name. A schema's own message wins over these. */
export function plainMessage(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.code === 'invalid_value') return `must be one of ${issue.values.join(', ')}`;
  if (issue.code === 'too_big') {
    return `must be ${issue.inclusive ? 'at most' : 'under'} ${issue.maximum}${UNITS[issue.origin] ?? ''}`;
  }
  if (issue.code === 'too_small') {
    return `must be ${issue.inclusive ? 'at least' : 'over'} ${issue.minimum}${UNITS[issue.origin] ?? ''}`;
  }
  if (issue.code !== 'invalid_type') return undefined;
  return issue.input === undefined
    ? 'is required'
    : `must be ${TYPE_NAMES[issue.expected] ?? `a ${issue.expected}`}`;
}

export interface PathProblem {
  path: PropertyKey[];
  message: string;
}

/** One problem for each place at fault, as deep as it can be told. */
export function plainProblems(
  { issues }: Pick<z.ZodError, 'issues'>,
  within: PropertyKey[] = [],
): PathProblem[] {
  return issues.flatMap((issue) => {
    const path = [...within, ...issue.path];
    if (issue.code === 'unrecognized_keys') {
      return issue.keys.map((key) => ({ path: [...path, key], message: 'is not a known field' }));
    }
    const causes =
      issue.code === 'invalid_key' ? issue.issues : issue.code === 'invalid_union' && formMeant(issue.errors);
    return causes ? plainProblems({ issues: causes }, path) : { path, message: issue.message };
  });
}

/** Of a union's alternatives, the one that the input was meant as: its outer type fits, and the fault is inside. */
function formMeant(forms: z.core.$ZodIssue[][]): z.core.$ZodIssue[] | undefined {
  return forms.find((issues) =>
    issues.every(({ path, code }) => path.length > 0 || code === 'unrecognized_keys' || code === 'custom'),
  );
}
