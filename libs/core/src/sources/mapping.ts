// Where a source finds each field of an event.
import { z } from 'zod';
import type { EventField } from '../event/envelope.js';
import { matchesType } from '../patterns.js';
import { dataMapping, usesIn, type DataMapping, type PlaceUse } from './data-mapping.js';
import { location } from './location.js';
import type { ListPlace } from './placed-lists.js';

export interface Mapping {
  /** For each field, the places to look in turn. Those of a list are all joined. */
  fields: Partial<Record<Exclude<EventField, 'data'>, ListPlace[]>>;
  data?: DataMapping;
}

/** One of a source's `mappings`, with all that it takes from the source. */
export interface TypeMapping extends Mapping {
  /** A public type, or a pattern. */
  type: string;
}

export const places = z.union(
  [location.transform((one) => [one]), z.array(location).min(1, 'must name a place')],
  {
    error:
      'must be a place such as value.some.field, header.name, key, topic or {constant: text}, or a list of places',
  },
);

/** An empty list places a field nowhere, for a producer that has one of its own by that name. */
const placesOrNone = z.union([location.transform((one) => [one]), z.array(location)], {
  error: 'must be a place such as value.some.field, header.name or {constant: text}, or a list of places',
});

const labelledPlaces = z.union(
  [
    location.transform((one) => [one]),
    z.array(location),
    z
      .record(z.string().regex(/^[\w.-]{1,64}$/), location)
      .transform((labelled) =>
        Object.entries(labelled).map(([label, place]): ListPlace => ({ ...place, label })),
      ),
  ],
  {
    error:
      'must be a place, a list of places, or labels with a place for each, as in {customer: value.customer_id}',
  },
);

/** What a source can place, for all its types or for one. */
export const writtenMapping = z.strictObject({
  tenant: places.optional().describe('Where the tenant stands. A record with none there is rejected.'),
  id: places.optional().describe("Where the event's id stands. A record with none there is rejected."),
  key: places.optional().describe('Where the ordering key stands. Otherwise it is the Kafka key.'),
  created_at: places.optional().describe("Where the time stands. Otherwise it is the record's."),
  api_version: places.optional().describe('Where the API version stands.'),
  tenants: placesOrNone.optional().describe('In place of tenant: the places of all who get the event.'),
  channels: labelledPlaces
    .optional()
    .describe('The places of its channels. [] ignores those of an envelope.'),
  tags: labelledPlaces
    .optional()
    .describe('The places of its tags. {customer: value.id} gives customer:cus_9.'),
  deliver_at: placesOrNone.optional().describe('Where the time stands before which nothing is sent.'),
  data: dataMapping
    .optional()
    .describe('One place, a list of fields to keep, or names with a mapping for each.'),
});

/** A type's own places, and the source's for the rest. */
export function inherited(source: Mapping, own: Mapping): Mapping {
  const { tenant, tenants, ...others } = source.fields;
  const placesTenant = own.fields.tenant !== undefined || Boolean(own.fields.tenants?.length);
  return {
    fields: { ...others, ...(!placesTenant && { tenant, tenants }), ...own.fields },
    data: own.data ?? source.data,
  };
}

/** The mapping that names the type, or else the first whose pattern fits. */
export function mappingOf({ mappings }: { mappings?: TypeMapping[] }, type: string): TypeMapping | undefined {
  return mappings?.find((one) => one.type === type) ?? mappings?.find((one) => matchesType(one.type, type));
}

export function usesOf({ fields, data }: Mapping): PlaceUse[] {
  const inFields = Object.entries<ListPlace[] | undefined>(fields).flatMap(([field, list = []]) =>
    list.map((place, index) => {
      const path = list.length > 1 || place.label ? [field, place.label ?? index] : [field];
      return { place, omissions: [], path, isInTake: false };
    }),
  );
  return [...inFields, ...usesIn(data, ['data'])];
}
