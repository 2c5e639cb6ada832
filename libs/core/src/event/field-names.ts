import { Unreadable } from './invalid-event.js';
import type { Json } from './json.js';

/** What stands where a field was looked for: JSON, or text such as a header's. */
export type Found = Json | string;

/** A value with the name that its producer gave it, which is the name that a refusal uses. */
export interface Written {
  name: string;
  found: Found;
  /** What was written, where `found` is only a part of it, as a class's name is without its package. */
  fullText?: string;
}

interface Meaning<Field> {
  field: Field;
  /** True if the name is another spelling of a documented one, such as `eventId` for `event_id`. */
  isRespelt: boolean;
}

export type Candidate<Field> = Written & Meaning<Field>;

/** Longer names are ignored, since a name is quoted in error messages and logs. */
const LONGEST_NAME = 40;

/** Makes `eventId`, `EVENT_ID` and `event-id` the same. */
export function plainSpelling(name: string): string {
  return name.toLowerCase().replace(/[-_]/g, '');
}

/** The names that a format gives its fields. Each is known in any case, and with or without `_` and `-`. */
export class FieldNames<Field extends string> {
  private readonly documented = new Map<string, Meaning<Field>>();
  private readonly respelt = new Map<string, Meaning<Field>>();

  /** The names in `alike` count only as respellings. */
  constructor(documented: Record<Field, string[]>, alike: Partial<Record<NoInfer<Field>, string[]>> = {}) {
    for (const field of Object.keys(documented) as Field[]) {
      for (const name of documented[field]) this.documented.set(name, { field, isRespelt: false });
      for (const name of [...documented[field], ...(alike[field] ?? [])]) {
        this.respelt.set(plainSpelling(name), { field, isRespelt: true });
      }
    }
  }

  meaningOf(name: string): Meaning<Field> | undefined {
    if (name.length > LONGEST_NAME) return undefined;
    return this.documented.get(name) ?? this.respelt.get(plainSpelling(name));
  }

  /** The members of `json` that name a field. `path` goes before their names. */
  candidatesIn(json: Json, path = ''): Candidate<Field>[] {
    const candidates: Candidate<Field>[] = [];
    for (const member of json.members) {
      const meaning = this.meaningOf(member.name);
      if (!meaning) continue;
      const { field, isRespelt } = meaning;
      candidates.push({ field, isRespelt, name: path + member.name, found: json.at(member) });
    }
    return candidates;
  }
}

/**
 * What a record gives for a field. A respelling counts only if no documented name has a value, since a producer may
 * have a field of its own by that name. @throws Unreadable if two that count disagree.
 */
export function choose<Field>(candidates: Candidate<Field>[], field: NoInfer<Field>): Written | undefined {
  let documented: Written[] | undefined;
  let respelt: Written[] | undefined;
  for (const candidate of candidates) {
    if (candidate.field !== field) continue;
    (candidate.isRespelt ? (respelt ??= []) : (documented ??= [])).push(candidate);
  }
  const first = documented && agreed(documented);
  return first && !isNull(first.found) ? first : ((respelt && agreed(respelt)) ?? first);
}

/**
 * Picks the value of a field that was given more than once, and throws if they differ. A plain value wins over a null,
 * an empty text or an object.
 */
export function agreed(all: Written[]): Written | undefined {
  if (all.length < 2) return all[0];
  const members = new Set<string>();
  for (const { name, found } of all) {
    if (typeof found === 'string') continue;
    // JSON's readers differ on which of two members counts.
    if (members.has(name)) throw Unreadable.inField(name, 'is given twice');
    members.add(name);
  }
  const given = all.filter(({ found }) => !isNull(found));
  const plain = given.filter(({ found }) => isPlainValue(found));
  const [first, ...others] = plain.length > 0 ? plain : given;
  if (!first) return all[0];
  const text = textOf(first.found);
  const other = others.find(({ found }) => textOf(found) !== text);
  if (!other) return first;
  const problem =
    other.name === first.name ? 'is given twice, with two values' : `differs from ${first.name}`;
  throw Unreadable.inField(other.name, `${problem}; give only one of them`);
}

export function isNull(found: Found): boolean {
  return typeof found !== 'string' && found.isNull;
}

/** A string's text, or any other JSON as it was written. */
export function textOf(found: Found): string {
  if (typeof found === 'string') return found;
  return found.kind === 'string' ? (found.value as string) : found.bytes.toString();
}

function isPlainValue(found: Found): boolean {
  return (typeof found === 'string' || !found.isContainer) && textOf(found) !== '';
}
