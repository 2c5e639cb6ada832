import { plainSpelling, type Found } from '../event/field-names.js';
import { Unreadable } from '../event/invalid-event.js';
import { Json } from '../event/json.js';
import { connectPayload } from './connect-json.js';
import { omissionName, type DataMapping, type Omission } from './data-mapping.js';
import { MOST_JSON_LENGTH } from './json-values.js';
import type { Location } from './location.js';
import { within } from './record-view.js';

/** Each level scans all the levels below it again. */
const MOST_OMIT_DEPTH = 32;

const MOST_NAME_SHOWN = 100;

const STARTS_AS_JSON = /^"(\\["nrt]|\s)*[{[]/;

/** Makes one record's `data`. Whatever it passes on keeps its bytes. */
export class DataMapper {
  /** The places and omissions at which the record had something. */
  readonly matched = new Set<string>();
  /** A `$take` may ask for the same place once for each item. */
  private readonly found = new Map<Location, Found | undefined>();

  constructor(private readonly findInRecord: (place: Location) => Found | undefined) {}

  /** @throws Unreadable */
  dataOf(mapping: DataMapping): Found {
    const data = mapping.form === 'place' ? this.find(mapping.from) : this.textOf(mapping);
    if (data !== undefined) {
      return mapping.form === 'place' ? data : Json.read(Buffer.from(data as string), 'the data');
    }
    const why =
      'from' in mapping ? `there is nothing at ${mapping.from.written}` : 'the record has none of its fields';
    throw Unreadable.inField('data', `is missing: ${why}`);
  }

  /** As JSON. Undefined if the record has none of it. @throws Unreadable */
  textOf(mapping: DataMapping, item?: Json): string | undefined {
    if (mapping.form === 'object') {
      const members = joined(mapping.members, (member) => {
        const text = this.textOf(member.mapping, item);
        return text && `${JSON.stringify(member.name)}:${text}`;
      });
      return members ? `{${members}}` : undefined;
    }
    const { from } = mapping;
    const found = this.find(from, item);
    if (found === undefined) return undefined;
    const json = typeof found === 'string' ? Json.of(found) : found;
    if (mapping.form === 'place' || json.isNull) return json.bytes.toString();

    const whole = json.unquoted();
    if (mapping.form === 'omit') {
      if (!whole.isContainer) {
        throw Unreadable.inField(from.written, 'must be an object or a list, for $from');
      }
      if (connectPayload(whole) && mapping.omissions.some(({ path }) => !whole.has(path[0] ?? ''))) {
        const advice = `write $from: ${from.written}.payload`;
        throw Unreadable.inField(
          from.written,
          `is Kafka Connect's schema and payload, so $omit misses; ${advice}`,
        );
      }
      return this.without(whole, from, mapping.omissions, 0, 0);
    }
    if (whole.kind !== 'array') throw Unreadable.inField(from.written, 'must be a list, for $each');
    // An item that has none of the fields keeps its position.
    const empty = mapping.take.form === 'object' ? '{}' : 'null';
    return `[${joined(whole.members, (member) => this.textOf(mapping.take, whole.at(member)) ?? empty)}]`;
  }

  private find(place: Location, item?: Json): Found | undefined {
    if (place.in !== 'item' && !this.found.has(place)) this.found.set(place, this.findInRecord(place));
    const found = place.in === 'item' ? within(item, place.path) : this.found.get(place);
    if (found !== undefined) this.matched.add(place.written);
    return found;
  }

  /** `step` is how much of each omission's path leads to `json`. A path goes through lists, and JSON in a string. */
  private without(json: Json, from: Location, omissions: Omission[], step: number, depth: number): string {
    const written = json.bytes.toString();
    if (omissions.length === 0) return written;
    const inner = json.unquoted();
    if (!inner.isContainer) {
      if (!STARTS_AS_JSON.test(written)) return written;
      throw Unreadable.inField(
        from.written,
        'has broken JSON in a string, from which nothing can be omitted',
      );
    }
    if (depth > MOST_OMIT_DEPTH) {
      throw Unreadable.inField(
        from.written,
        `nests over ${MOST_OMIT_DEPTH} deep, which is too deep for $omit`,
      );
    }
    const isList = inner.kind === 'array';
    if (!isList) refuseRespellings(inner, from, omissions, step);
    let start = 1;
    let text = '';
    for (const member of inner.members) {
      // The comma, the name and the white space before its value.
      const lead = inner.bytes.toString('utf8', start, member.start);
      start = member.end;
      const below = isList ? omissions : omissions.filter(({ path }) => path[step] === member.name);
      const ending = isList ? [] : below.filter(({ path }) => path.length === step + 1);
      for (const omission of ending) this.matched.add(omissionName(from, omission));
      if (ending.length > 0) continue;
      text += text ? lead : lead.replace(/^\s*,/, '');
      text += this.without(inner.at(member), from, below, isList ? step : step + 1, depth + 1);
    }
    text = `${isList ? '[' : '{'}${text}${inner.bytes.toString('utf8', start)}`;
    if (inner === json) return text;
    return text === inner.bytes.toString() ? written : JSON.stringify(text);
  }
}

/** Otherwise omitting `card_number` would let `cardNumber` through, and `card.number` a flattened name. @throws Unreadable */
function refuseRespellings(object: Json, from: Location, omissions: Omission[], step: number): void {
  for (const { path, written } of omissions) {
    const wanted = path[step] ?? '';
    if (object.members.some(({ name }) => name === wanted)) continue;
    const plain = plainSpelling(wanted);
    const flattened = `${path.slice(step).join('.')}.`;
    const alike = object.members.find(
      ({ name }) =>
        (plainSpelling(name) === plain || `${name}.`.startsWith(flattened)) &&
        !omissions.some((other) => other.path[step] === name),
    );
    if (!alike) continue;
    const shown = alike.name.slice(0, MOST_NAME_SHOWN);
    throw Unreadable.inField(
      `${from.written}.${written}`,
      `is in $omit, but the record spells it ${shown.includes('.') ? `"${shown}"` : shown}; omit that too`,
    );
  }
}

/** A `$take` can repeat a large value for each item, so the length is checked as it grows. */
function joined<Part>(parts: Part[], textOf: (part: Part) => string | undefined): string {
  let list = '';
  for (const part of parts) {
    const text = textOf(part);
    if (text !== undefined) list += list ? `,${text}` : text;
    if (list.length > MOST_JSON_LENGTH) throw Unreadable.inField('data', 'is over the limit of 1 MiB');
  }
  return list;
}
