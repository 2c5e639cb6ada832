import { z } from 'zod';

/** Where in a Kafka record something stands. */
export type Location =
  | { in: 'value' | 'key'; path: string[] }
  | { in: 'header'; name: string }
  | { in: 'topic' }
  | { in: 'constant'; text: string };

const FORMS = 'must be value, value.some.field, key, key.field, header.name, topic or {constant: text}';
const STEP = /\.(?:"([^"]+)"|([^."]+))/g;

function parseLocation(text: string): Location {
  if (text === 'topic') return { in: 'topic' };
  if (text.startsWith('header.')) return { in: 'header', name: text.slice('header.'.length) };
  const path = Array.from(text.matchAll(STEP), ([, quoted, plain]) => quoted ?? plain ?? '');
  return { in: text.startsWith('key') ? 'key' : 'value', path };
}

export function describeLocation(location: Location): string {
  if (location.in === 'header') return `header.${location.name}`;
  return 'path' in location ? [location.in, ...location.path].join('.') : location.in;
}

export const location = z.union(
  [
    z
      .string()
      .regex(/^(topic|header\..+|(value|key)(\.("[^"]+"|[^."]+))*)$/, FORMS)
      .transform(parseLocation),
    z
      .strictObject({ constant: z.string() })
      .transform(({ constant }): Location => ({ in: 'constant', text: constant })),
  ],
  FORMS,
);
