import { hash } from 'node:crypto';
import { textOf } from '../../event/field-names.js';
import { Unreadable, unlessUnreadable } from '../../event/invalid-event.js';
import type { Json } from '../../event/json.js';
import { stableEventId } from '../../ids.js';
import type { RecordView } from '../record-view.js';
import { Skipped, TOMBSTONE } from '../skipped.js';
import type { Operation } from './change-rule.js';
import type { Row } from './rows.js';

const OPERATION_CODES = new Map<string, Operation>([
  ['c', 'insert'],
  ['u', 'update'],
  ['d', 'delete'],
  ['r', 'snapshot'],
  ['t', 'truncate'],
]);

/** The members of `source` that say where a change stands in each database's log. Postgres's `sequence` can change. */
const LOG_POSITIONS = new Map([
  ['postgresql', ['lsn']],
  ['mysql', ['server_id', 'file', 'pos', 'row']],
  ['mariadb', ['server_id', 'file', 'pos', 'row']],
  ['sqlserver', ['commit_lsn', 'change_lsn', 'event_serial_no']],
]);

/** What a change event says, apart from its rows. */
export class Change {
  readonly table: string;
  /** The primary key's columns. Undefined if the table has none, or the key is not JSON. */
  readonly key: Json | undefined;

  private constructor(
    private readonly view: RecordView,
    readonly operation: Operation,
    private readonly origin: Json,
  ) {
    this.table = this.fact('table') ?? '';
    const key = unlessUnreadable(() => view.parsedKey());
    this.key = key?.kind === 'object' ? key : undefined;
  }

  /** @throws Unreadable */
  static read(view: RecordView): Change | Skipped {
    const { value } = view;
    if (value.isNull) return TOMBSTONE;
    const [code, origin] = [value.member('op'), value.member('source')];
    if (code && origin?.kind === 'object') {
      if (textOf(code) === 'm') return new Skipped('it is a logical decoding message');
      const operation = OPERATION_CODES.get(textOf(code));
      if (!operation) throw Unreadable.inField('value.op', 'must be c, u, d, r, t or m');
      return new Change(view, operation, origin);
    }
    if (value.members.length === 1 && value.has('ts_ms')) return new Skipped('it is a heartbeat');
    if (origin && value.has('tableChanges')) return new Skipped("it is a change of a table's schema");
    if (value.has('event_count') && value.has('data_collections')) {
      return new Skipped('it marks the start or end of a transaction');
    }
    throw Unreadable.because(
      'the value is not a change event, since it lacks op or source. If the connector flattens changes with ExtractNewRecordState, remove that or use format: json',
    );
  }

  get keyColumns(): string[] {
    return this.key?.members.map(({ name }) => name) ?? [];
  }

  /** Also knows a key that was cut down to its value, or that StringConverter wrote as `Struct{id=7}`. */
  keyColumnsIn(row: Row): string[] {
    if (this.key) return this.keyColumns;
    const key = unlessUnreadable(() => this.view.orderingKey());
    const text = key ? textOf(key.found) : '';
    const parts = /^Struct\{(.*)\}$/s.exec(text)?.[1]?.split(',') ?? [];
    return [...row].flatMap(([name, value]) =>
      value && (textOf(value) === text || parts.includes(`${name}=${textOf(value)}`)) ? name : [],
    );
  }

  get isFromPostgres(): boolean {
    return this.fact('connector') === 'postgresql';
  }

  /** Debezium writes a change of the primary key as a delete, and then an insert with this header. */
  get isOfMovedRow(): boolean {
    return this.view.record.headers.has('__debezium.oldkey');
  }

  /** When the database made the change. The `ts_ms` beside `source` is when the connector read it. */
  get time(): Json | undefined {
    const time = this.origin.member('ts_ms');
    return time && /^[1-9]\d{0,13}$/.test(textOf(time)) ? time : undefined;
  }

  /** The same when the connector sends the change again. Undefined if nothing tells it from every other change. */
  get id(): string | undefined {
    const { topic, key } = this.view.record;
    const position = LOG_POSITIONS.get(this.fact('connector') ?? '')?.map((name) => this.fact(name));
    // The rows of a snapshot share a position.
    if (!position || position.includes(undefined) || !key || this.operation === 'snapshot') return undefined;
    const table = ['name', 'db', 'schema', 'table'].map((name) => this.fact(name));
    // So do those of one COPY, and with `message.key.columns` they can share a key too.
    const row = this.isFromPostgres && this.operation === 'insert' && this.view.value.member('after');
    const identity = [
      topic,
      table,
      position,
      this.operation,
      this.keyDigest(),
      row && hash('sha256', row.bytes),
    ];
    return stableEventId(Number(this.time?.value ?? 0), JSON.stringify(identity));
  }

  isOfTable(name: string | undefined): boolean {
    const owner = this.fact('schema') ?? this.fact('db');
    return name === undefined || name === this.table || name === `${owner}.${this.table}`;
  }

  /** The primary key, or only its digest if the source leaves one of its columns out. */
  orderingKey(isChosen: (column: string) => boolean): string | undefined {
    const { key } = this;
    if (!key || !this.keyColumns.every(isChosen)) return this.keyDigest();
    const [only, other] = key.members;
    return textOf(only && !other ? key.at(only) : key);
  }

  private keyDigest(): string | undefined {
    const bytes = this.key?.bytes ?? this.view.record.key;
    return bytes ? hash('sha256', bytes).slice(0, 32) : undefined;
  }

  private fact(name: string): string | undefined {
    const json = this.origin.member(name);
    return json && !json.isNull ? textOf(json) : undefined;
  }
}
