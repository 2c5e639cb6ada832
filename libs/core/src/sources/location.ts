import { z } from 'zod';

/** Where in a Kafka record something stands. */
export type Location = (
  | { in: 'value' | 'key'; path: string[] }
  | { in: 'header'; name: string }
  | { in: 'topic' }
  | { in: 'constant'; text: string }
) & {
  /** As the source writes it, for messages. */
  written: string;
};

const FORMS = 'must be value, value.some.field, key, key.field, header.name, topic or {constant: text}';
/** What other path languages use to pick items. Taken as part of a name, it would silently match nothing. */
const SELECTOR = /\*|^(value|key).*[[\]]/;
const NO_SELECTORS =
  'must name one place, with no * or []: a whole list as value.lines, or an item as value.lines.0.sku. Quote a name that has them, as in value."a*"';
const STEP = /\.(?:"([^"]+)"|([^."]+))/g;

function parseLocation(written: string): Location {
  if (written === 'topic') return { in: 'topic', written };
  if (written.startsWith('header.')) return { in: 'header', name: written.slice('header.'.length), written };
  const path = Array.from(written.matchAll(STEP), ([, quoted, plain]) => quoted ?? plain ?? '');
  return { in: written.startsWith('key') ? 'key' : 'value', path, written };
}

export const location = z
  .union(
    [
      z
        .string()
        .regex(/^(topic|header\..+|(value|key)(\.("[^"]+"|[^."]+))*)$/, FORMS)
        .transform(parseLocation),
      z.strictObject({ constant: z.string() }).transform(({ constant }): Location => ({
        in: 'constant',
        text: constant,
        written: `{constant: ${constant}}`,
      })),
    ],
    FORMS,
  )
  .refine((place) => place.in === 'constant' || !SELECTOR.test(place.written.replace(/"[^"]+"/g, '')), {
    error: NO_SELECTORS,
    abort: true,
  });
