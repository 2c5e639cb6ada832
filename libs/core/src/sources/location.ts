import { z } from 'zod';

/** `row` and `before` are a change event's, and `item` is that of the nearest `$each`. */
type Root = 'value' | 'key' | 'row' | 'before' | 'item';

/** Where in a Kafka record something stands. */
export type Location = (
  | { in: Root; path: string[] }
  | { in: 'header'; name: string }
  | { in: 'topic' }
  | { in: 'constant'; text: string }
) & {
  /** As the source writes it, for messages. */
  written: string;
};

const FORMS =
  'must be value, value.some.field, key, key.field, header.name, topic, row.column, before.column, item.field or {constant: text}';
/** What other path languages use to pick items. Taken as part of a name, it would silently match nothing. */
const SELECTOR = /\*|^(?!header\.).*[[\]]/;
const NO_SELECTORS =
  'must name one place, with no * or []: a whole list as value.lines, an item as value.lines.0.sku, or fields of every item with $each. Quote a name that has them, as in value."a*"';
const STEP = /\.(?:"([^"]+)"|([^."]+))/g;

function parseLocation(written: string): Location {
  if (written === 'topic') return { in: 'topic', written };
  if (written.startsWith('header.')) return { in: 'header', name: written.slice('header.'.length), written };
  return { in: written.split('.', 1)[0] as Root, path: stepsOf(written), written };
}

/** The names that follow each dot. */
export function stepsOf(written: string): string[] {
  return Array.from(written.matchAll(STEP), ([, quoted, plain]) => quoted ?? plain ?? '');
}

export const location = z
  .union(
    [
      z
        .string()
        .regex(/^(topic|header\..+|(value|key|row|before|item)(\.("[^"]+"|[^."]+))*)$/, FORMS)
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
