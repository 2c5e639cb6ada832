import type { FieldReader } from '../../event/envelope.js';
import { textOf } from '../../event/field-names.js';
import { Unreadable, unlessUnreadable } from '../../event/invalid-event.js';
import type { Json } from '../../event/json.js';
import { usesIn, type PlaceUse } from '../data-mapping.js';
import { DataMapper } from '../map-data.js';
import { mappingOf, usesOf, type Mapping } from '../mapping.js';
import { within, type RecordView } from '../record-view.js';
import { Skipped } from '../skipped.js';
import type { Source } from '../source.js';
import type { ChangeReading, ChangeRule } from './change-rule.js';
import { Change } from './change.js';
import { rowIn, rowJson, withoutFillers, type Row } from './rows.js';

export interface ChangeEvent {
  fields: FieldReader;
  /** Why it must be rejected. Its other fields are read first, so that erasure can find the rejected record. */
  problem?: Unreadable;
}

/** Whether a change fits a condition, or else a column whose old value would tell. */
type Verdict = boolean | { lacks: string };

const FULL_ROWS = "Postgres gives whole rows only with the table's REPLICA IDENTITY FULL";

/** Finds a change's type, and gives its rows to the view. @throws Unreadable */
export function readChange(view: RecordView, source: Source, reading: ChangeReading): ChangeEvent | Skipped {
  const change = Change.read(view);
  if (change instanceof Skipped) return change;
  const ofTable = reading.rules.filter(({ table }) => change.isOfTable(table));
  const rules = ofTable.filter(({ operations }) => operations.includes(change.operation));
  if (rules.length === 0 && change.operation === 'truncate') {
    if (ofTable.some(({ operations }) => operations.includes('delete'))) {
      throw Unreadable.because(
        `${change.table} was truncated, which names no rows, so no delete can be sent`,
      );
    }
  }
  for (const rule of rules) {
    const event = new Trial(view, change, source, reading, rule).outcome();
    if (event) return event;
  }
  return new Skipped(`this ${change.operation} of ${change.table} fits nothing under changes`);
}

/** Tries one rule on one change. */
class Trial {
  private readonly mapping: Mapping;
  private readonly row: Row;
  /** Undefined if there was no row before. */
  private readonly before: Row | undefined;

  constructor(
    private readonly view: RecordView,
    private readonly change: Change,
    private readonly source: Source,
    private readonly reading: ChangeReading,
    private readonly rule: ChangeRule,
  ) {
    this.mapping = mappingOf(source, rule.type) ?? source;
    [this.row, this.before] = this.readRows();
  }

  /** Undefined if the rule does not fit. @throws Unreadable */
  outcome(): ChangeEvent | Skipped | undefined {
    const { changed, became } = this.rule;
    const verdicts = [became && this.hasBecome(became), changed && this.hasChanged(changed)];
    if (verdicts.includes(false)) return undefined;
    if (!changed && !became && this.change.operation === 'update') {
      verdicts.push(this.touchesData());
      if (verdicts.includes(false)) return new Skipped('the update touches no chosen column');
    }
    this.view.rows = { row: rowJson(this.row), before: this.before && rowJson(this.before) };
    const doubt = verdicts.find((verdict) => typeof verdict === 'object');
    return { fields: this.fields(), problem: this.problem(doubt?.lacks) };
  }

  private readRows(): [row: Row, before: Row | undefined] {
    const { operation, keyColumns, isFromPostgres, isOfMovedRow } = this.change;
    if (operation === 'truncate') return [new Map(), undefined];
    const read = (name: 'before' | 'after'): Row | undefined =>
      rowIn(this.view.value, name, this.reading.placeholders);
    let before = read('before');
    const after = operation === 'delete' ? undefined : read('after');
    if (before && isFromPostgres && this.view.record.key) {
      const tenantColumns = this.tenantUses().flatMap(({ place }) =>
        'path' in place && place.in !== 'value' ? place.path.slice(0, 1) : [],
      );
      before = withoutFillers(before, after, this.change.keyColumnsIn(before), tenantColumns);
    }
    const row = operation === 'delete' ? before : after;
    if (!row) {
      throw operation === 'delete'
        ? Unreadable.inField('value.before', `is missing from a delete. ${FULL_ROWS}`)
        : Unreadable.inField('value.after', 'is missing');
    }
    if (operation === 'delete') return [row, row];
    if (operation !== 'update' && !isOfMovedRow) return [row, undefined];

    const old: Row = new Map();
    for (const [column, value] of row) {
      // An update keeps its key, and a placeholder stands for a value that it left as it was.
      const isKept = operation === 'update' && keyColumns.includes(column);
      old.set(column, isKept ? value : before?.get(column));
      row.set(column, value ?? before?.get(column));
    }
    return [row, old];
  }

  private hasBecome(wanted: [string, string[]][]): Verdict {
    const { row, before } = this;
    this.requireColumns(wanted.map(([column]) => column));
    const differs = (of: Row) => (entry: [string, string[]]) => {
      const value = of.get(entry[0]);
      return value !== undefined && !entry[1].some((text) => isValue(value, text));
    };
    if (wanted.some(differs(row))) return false;
    if (!before) return true;
    const lacks = wanted.find(([column]) => !row.get(column))?.[0];
    if (lacks === undefined && wanted.some(differs(before))) return true;
    const verdict = this.hasChanged(wanted.map(([column]) => column));
    // A move from one listed value to another is no change.
    if (verdict === true) {
      return lacks === undefined ? this.doubtAbout(wanted.map(([column]) => column)) : { lacks };
    }
    return verdict;
  }

  private hasChanged(columns: string[]): Verdict {
    this.requireColumns(columns);
    const differs = (column: string): boolean => {
      const [now, old] = [this.row.get(column), this.before?.get(column)];
      return now !== undefined && old !== undefined && !now.bytes.equals(old.bytes);
    };
    return columns.some(differs) || this.doubtAbout(columns);
  }

  /** False, unless one of these columns may have changed unseen. */
  private doubtAbout(columns: string[]): Verdict {
    const lacks = columns.find((column) => this.row.get(column) && !this.before?.get(column));
    return lacks === undefined ? false : { lacks };
  }

  /** Compares the data and not the columns, since a mapping may take only a part of a JSON column. */
  private touchesData(): Verdict {
    const { data } = this.mapping;
    const now = rowJson(this.row);
    const old = rowJson(
      new Map([...this.row].map(([column, value]) => [column, this.before?.get(column) ?? value])),
    );
    const dataOf = (row: Json, before: Json): string | undefined =>
      data &&
      unlessUnreadable(() =>
        new DataMapper((place) =>
          place.in === 'row' || place.in === 'before' ? within({ row, before }[place.in], place.path) : '[]',
        ).textOf(data),
      );
    const text = dataOf(now, old);
    // Data that cannot be made is rejected later, with its reason.
    if (text === undefined || text !== dataOf(old, now)) return true;
    const uses = usesIn(data);
    return this.doubtAbout([...this.row.keys()].filter((column) => uses.some((use) => takes(use, column))));
  }

  private problem(doubted: string | undefined): Unreadable | undefined {
    const maySend = this.reading.missingValues === 'send';
    // No setting may send an event to the wrong tenant.
    for (const use of maySend ? this.tenantUses() : usesOf(this.mapping)) {
      const row = use.place.in === 'row' ? this.row : use.place.in === 'before' ? this.before : undefined;
      for (const [column, value] of row ?? []) {
        if (!value && takes(use, column)) {
          return missing(`${use.place.in}.${column}`, 'is missing from this change');
        }
      }
    }
    if (doubted === undefined || maySend) return undefined;
    const why = this.change.isOfMovedRow ? "is missing, since the row's key changed" : 'is missing';
    return missing(`before.${doubted}`, `${why}, so it is unknown whether this is a ${this.rule.type}`);
  }

  private fields(): FieldReader {
    const { change, rule, source } = this;
    const read = (field: string): Json | string | undefined => {
      if (field === 'type') return rule.type;
      if (field === 'id') return change.id;
      if (field === 'created_at') return change.time;
      return field === 'key' ? change.orderingKey((column) => isChosen(source, column)) : undefined;
    };
    return (field) => {
      const found = read(field);
      return found ? { name: field, found } : undefined;
    };
  }

  private tenantUses(): PlaceUse[] {
    const { tenant, tenants } = this.mapping.fields;
    return usesOf({ fields: { tenant, tenants } });
  }

  /** A condition on a misspelt column would never fit. */
  private requireColumns(columns: string[]): void {
    const absent = columns.find((column) => !this.row.has(column));
    if (absent === undefined) return;
    throw Unreadable.inField(
      `row.${absent}`,
      `decides on ${this.rule.type}, but ${this.change.table} has no such column`,
    );
  }
}

function missing(place: string, message: string): Unreadable {
  return Unreadable.inField(place, `${message}. ${FULL_ROWS}; or see missing_values`);
}

/** Whether any of this column passes through. */
function takes({ place, omissions }: PlaceUse, column: string): boolean {
  if (place.in !== 'row' && place.in !== 'before' && place.in !== 'key') return false;
  const [first] = place.path;
  if (first !== undefined) return first === column;
  return place.in !== 'key' && !omissions.some(({ path }) => path.length === 1 && path[0] === column);
}

/** By any of the source's mappings, so that all the events of a row have one key. */
function isChosen(source: Source, column: string): boolean {
  return [source, ...(source.mappings ?? [])].some((mapping) =>
    usesOf(mapping).some((use) => takes(use, column)),
  );
}

/** A number is the same whatever zeros end its fraction, and YAML has several ways to write true and null. */
function isValue(json: Json, text: string): boolean {
  if (json.kind === 'string') return textOf(json) === text;
  const plain = (number: string): string => number.replace(/(\.\d*[1-9])0+$|\.0+$/, '$1');
  return plain(textOf(json).toLowerCase()) === plain(text === '~' ? 'null' : text.toLowerCase());
}
