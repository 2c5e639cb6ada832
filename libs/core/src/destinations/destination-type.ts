import { z } from 'zod';

export interface BatchSize {
  events: number;
  /** Of the bodies, with a byte more for each. A body that is larger goes alone. */
  bytes: number;
}

/** A server that a destination's settings name. */
export interface Server {
  /** A name, or an IP address without brackets. */
  host: string;
  port: number;
  /** Whether the connection uses TLS. */
  secure: boolean;
}

/** What the API, the portal and the lanes know of one type of destination. Its client is in `libs/pipeline`. */
export interface DestinationType<Fields> {
  title: string;
  /** Flat, since the portal's form is made of it. Each field needs a title, and each credential is a `secretField`. */
  schema: z.ZodObject & z.ZodType<Fields>;
  /** What a customer does to let Hookline in. */
  accessSteps: string[];
  /** The most that its client is given at once. */
  batch: BatchSize;
  /** Shown in place of a URL, and stored with each attempt, so it holds no credential. */
  addressOf(fields: Fields): string;
  /** Each with the field that names it, so that one that can never be reached is refused at once. */
  serversOf(fields: Fields): (Server & { field: string })[];
}

/** The API masks such a field, and the portal hides it. */
export function secretField(title: string, maxLength = 1024): z.ZodString {
  return z
    .string()
    .min(1, 'must not be empty')
    .max(maxLength, `must be at most ${maxLength} characters`)
    .meta({ title, format: 'password' });
}

const secretFields = new WeakMap<z.ZodObject, string[]>();

export function secretFieldsOf(schema: z.ZodObject): string[] {
  let names = secretFields.get(schema);
  if (!names) {
    const { properties = {} } = z.toJSONSchema(schema, { io: 'input' });
    names = Object.entries(properties)
      .filter(([, field]) => typeof field === 'object' && field.format === 'password')
      .map(([name]) => name);
    secretFields.set(schema, names);
  }
  return names;
}
