// What a source's `data` may say.
import { z } from 'zod';
import { location, stepsOf, type Location } from './location.js';

/** A field to leave out, by its path from the thing that holds it. */
export interface Omission {
  path: string[];
  written: string;
}

export interface MappedMember {
  name: string;
  /** Its name or index in the file. */
  step: string | number;
  mapping: DataMapping;
}

export type DataMapping =
  | { form: 'place'; from: Location }
  | { form: 'object'; members: MappedMember[] }
  | { form: 'omit'; from: Location; omissions: Omission[] }
  | { form: 'each'; from: Location; take: DataMapping };

const namedByLastStep = location
  .refine((place) => 'path' in place && place.path.length > 0, {
    error: 'must be a field, such as value.order_id',
    abort: true,
  })
  .transform((from) => ({ name: ('path' in from ? from.path.at(-1) : undefined) ?? '', from }));

const fieldList = z
  .array(namedByLastStep)
  .min(1, 'must name a field')
  .refine(
    (fields) => new Set(fields.map(({ name }) => name)).size === fields.length,
    'has two fields with the same name; name them, as in {order_id: value.order.id}',
  )
  .transform((fields): DataMapping => ({
    form: 'object',
    members: fields.map(({ name, from }, step) => ({ name, step, mapping: { form: 'place', from } })),
  }));

/** An omission that matched nothing would let its field through, so whatever looks like another syntax is refused. */
const omission = z
  .string()
  .regex(/^("[^"]+"|[^."]+)(\.("[^"]+"|[^."]+))*$/, 'must be a field, such as card.number')
  .refine(
    (written) => !/[*[\]]|(^|\.)\d+(\.|$)/.test(written.replace(/"[^"]+"/g, '_')),
    'must name a field, with no *, [] or index: lines.cost leaves cost out of every item of lines',
  )
  .refine(
    (written) => !/[\s,;/]|^\$\./.test(written.replace(/"[^"]+"/g, '_')),
    'must be one field, with dots between its steps, as in card.number. Quote an unusual name, as in card."exp/year"',
  )
  .transform((written): Omission => ({ path: stepsOf(`.${written}`), written }));

/** A place's start, where a path from `$from` belongs. */
const PLACE_START = /^(value|row|before|after|item)\./;

/** As an ordinary name, `omit: [value.card]` would send the very field that it lists. */
function isMisspeltKeyword({ name, mapping }: MappedMember): boolean {
  return /^\$(from|omit|each|take)/i.test(name) || (mapping.form === 'object' && /^(\$|omit$)/i.test(name));
}

const fieldMap = z
  .object({
    $from: location.optional().describe('Takes all that stands here, but for $omit.'),
    $omit: z.array(omission).min(1, 'must name a field').optional().describe('Fields of $from to leave out.'),
    $each: location.optional().describe('A list, from each of whose items $take is made.'),
    $take: z.lazy(() => dataMapping).optional(),
  })
  .catchall(z.lazy(() => dataMapping))
  .meta({
    minProperties: 1,
    dependencies: { $omit: ['$from'], $each: ['$take'], $take: ['$each'] },
  })
  .transform(({ $from, $omit, $each, $take, ...named }, context): DataMapping => {
    const refuse = (message: string, ...path: PropertyKey[]): never => {
      context.addIssue({ code: 'custom', path, message });
      return z.NEVER;
    };
    if ($omit && !$from) return refuse('needs $from beside it', '$omit');
    if ($take && !$each) return refuse('needs $each beside it', '$take');
    const members = Object.entries(named).map(([name, mapping]) => ({ name, step: name, mapping }));
    const misspelt = members.find(isMisspeltKeyword);
    if (misspelt) return refuse('is probably meant as $from, $omit, $each or $take', misspelt.name);
    const from = $from ?? $each;
    if (!from) return members.length > 0 ? { form: 'object', members } : refuse('must name a field');

    const extra = $from && $each ? '$each' : members[0]?.name;
    if (extra !== undefined) return refuse(`cannot stand beside ${$from ? '$from' : '$each'}`, extra);
    if ($each) return $take ? { form: 'each', from, take: $take } : refuse('needs $take beside it', '$each');
    for (const [index, { written }] of ($omit ?? []).entries()) {
      const start = written.startsWith(`${from.written}.`)
        ? `${from.written}.`
        : PLACE_START.exec(written)?.[0];
      if (!start) continue;
      const advice = `leave out "${start}", or quote a field of that name`;
      return refuse(`is within $from already, so ${advice}`, '$omit', index);
    }
    return { form: 'omit', from, omissions: $omit ?? [] };
  });

export const dataMapping: z.ZodType<DataMapping> = z
  .union([location.transform((from): DataMapping => ({ form: 'place', from })), fieldList, fieldMap], {
    error: 'must be a place such as value or value.payload, a list of fields, or names with a place for each',
  })
  .meta({ id: 'data' });

/** One mention of a place. */
export interface PlaceUse {
  place: Location;
  omissions: Omission[];
  /** Where it is written in the file. */
  path: PropertyKey[];
  isInTake: boolean;
}

export function usesIn(
  mapping: DataMapping | undefined,
  path: PropertyKey[] = [],
  isInTake = false,
): PlaceUse[] {
  switch (mapping?.form) {
    case undefined:
      return [];
    case 'place':
      return [{ place: mapping.from, omissions: [], path, isInTake }];
    case 'object':
      return mapping.members.flatMap((member) => usesIn(member.mapping, [...path, member.step], isInTake));
    case 'omit':
      return [{ place: mapping.from, omissions: mapping.omissions, path: [...path, '$from'], isInTake }];
    case 'each':
      return [
        { place: mapping.from, omissions: [], path: [...path, '$each'], isInTake },
        ...usesIn(mapping.take, [...path, '$take'], true),
      ];
  }
}

/** How a preview names an omission. */
export function omissionName(from: Location, { written }: Omission): string {
  return `${from.written}.${written} (in $omit)`;
}
