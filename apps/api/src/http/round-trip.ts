// Whatever the API gives, it takes back: a caller can fetch a resource, change a field and send it all.
import { z } from 'zod';
import { Problem } from './problem.js';

const readOnly = z.unknown().optional().meta({ readOnly: true });

const resourceInputs = new WeakSet<object>();

/** Lets `input` also take the fields that only `view` has. They change nothing. */
export function takingBack<Input extends z.ZodObject>(input: Input, view: z.ZodObject): Input {
  const shown = Object.keys(view.shape).filter((field) => !(field in input.shape));
  const extended = input.extend(Object.fromEntries(shown.map((field) => [field, readOnly])));
  resourceInputs.add(extended);
  return extended as Input;
}

/** A resource may come back as it was answered, inside `data`. */
export function unwrapped(schema: object, body: unknown): unknown {
  const isWrapped = resourceInputs.has(schema) && Object.keys(body ?? {}).join() === 'data';
  return isWrapped ? (body as { data: unknown }).data : body;
}

/** Refuses what looks like a renaming or a move, which would otherwise be ignored. */
export function checkUnchanged(given: object, identity: Record<string, string>): void {
  for (const [field, value] of Object.entries(identity)) {
    if ((Reflect.get(given, field) ?? value) !== value) {
      throw Problem.inField(field, `cannot be changed from ${value}`);
    }
  }
}
