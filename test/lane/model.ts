// What surrounds one lane, in memory: Postgres, a partition and the time. Nothing happens until a test says so.
import assert from 'node:assert/strict';
import { SECOND, type Exemption, type Outcome, type Ticket } from '#core';
import type { ParkedPull } from '#store';

/** A delivery's row. `dueAt` is Infinity while an earlier delivery with its key is open. */
interface Row {
  event: number;
  key: number | undefined;
  serial: number;
  stepsUsed: number;
  dueAt: number;
  parked: boolean;
  isOpen: boolean;
}

export const ticketOf = ({ event, serial }: Row): Ticket => ({
  endpoint: 1,
  event,
  serial,
  // Every third body is large enough to be shared.
  bytes: (event % 3 === 0 ? 100_000 : 100) + event,
});

/** The deliveries table, with the conditions of the real statements. */
export class Table {
  readonly rows: Row[] = [];

  constructor(readonly now: () => number) {}

  rowOf({ event }: { event: number }) {
    return this.rows[event - 1]!;
  }

  /** Undefined if the ticket is stale. */
  current(ticket: Ticket) {
    const row = this.rowOf(ticket);
    return row.isOpen && row.serial === ticket.serial ? row : undefined;
  }

  firstOpen(key: number | undefined) {
    return key === undefined ? undefined : this.rows.find((row) => row.isOpen && row.key === key);
  }

  insert(key: number | undefined) {
    const parked = this.firstOpen(key) !== undefined;
    const dueAt = parked ? Infinity : this.now();
    this.rows.push({
      event: this.rows.length + 1,
      key,
      serial: 0,
      stepsUsed: 0,
      dueAt,
      parked,
      isOpen: true,
    });
    return this.rows.at(-1)!;
  }

  load(ticket: Ticket, parked: boolean, exemption: Exemption | undefined) {
    const row = this.current(ticket);
    if (!row || exemption === 'probe') return row;
    return row.parked === parked && (!parked || row.dueAt <= this.now()) ? row : undefined;
  }

  park(ticket: Ticket) {
    const row = this.current(ticket);
    if (row) row.parked = true;
  }

  due(except: number[]) {
    return this.rows.filter((row) => row.isOpen && row.dueAt <= this.now() && !except.includes(row.event));
  }

  pull({ held, limit }: ParkedPull) {
    const parked = this.due(held).filter((row) => row.parked);
    return parked.sort((a, b) => a.dueAt - b.dueAt).slice(0, limit);
  }

  /** A probe is taken from among the parked or from a retry topic. */
  probe(held: number[]) {
    const waits = (row: Row) => (row.parked ? row.dueAt < Infinity : row.dueAt > this.now());
    return this.rows.findLast((row) => row.isOpen && waits(row) && !held.includes(row.event));
  }

  /** Gives the ticket of the ordered delivery that this unblocks, if any. */
  record(ticket: Ticket, outcome: Outcome): Ticket[] {
    const row = this.current(ticket);
    assert(row, 'a result came for a delivery that has one already');
    if (outcome.status === 'waiting') return [];
    row.serial++;
    if (outcome.status === 'retrying') {
      Object.assign(row, { stepsUsed: outcome.stepsUsed, dueAt: outcome.dueAt, parked: !outcome.tier });
      return [];
    }
    row.isOpen = false;
    const next = this.firstOpen(row.key);
    if (!next) return [];
    next.dueAt = this.now();
    return [ticketOf(next)];
  }

  releaseRetries() {
    for (const row of this.rows) {
      if (row.isOpen && row.dueAt > this.now() && row.dueAt < Infinity) {
        Object.assign(row, { parked: true, dueAt: this.now() });
      }
    }
  }
}

export interface TicketRecord {
  ticket: Ticket;
  isCommitted: boolean;
}

/** One assignment of the endpoint's partition. It reads from the first record that is not committed. */
export class Partition {
  readonly revoked = { aborted: false };
  readonly unfinished = new Set<TicketRecord>();
  private position: number;

  constructor(
    private readonly log: TicketRecord[],
    private readonly table: Table,
    private readonly othersUnfinished: number,
  ) {
    const first = log.findIndex(({ isCommitted }) => !isCommitted);
    this.position = first < 0 ? log.length : first;
  }

  get unfinishedCount() {
    return this.unfinished.size + this.othersUnfinished;
  }

  read() {
    if (this.revoked.aborted) return [];
    const records = this.log.slice(this.position);
    this.position = this.log.length;
    for (const record of records) this.unfinished.add(record);
    return records;
  }

  finish(record: TicketRecord) {
    if (this.revoked.aborted) return;
    assert(
      this.table.current(record.ticket)?.parked ?? true,
      'lost: a ticket was finished while it was needed',
    );
    this.unfinished.delete(record);
    record.isCommitted = true;
  }
}

/** A clock that moves only when told to. */
export class ManualClock {
  private time = 1_800_000_000_000;
  private readonly timers: { at: number; run: () => void }[] = [];

  now = () => this.time;

  setTimeout(run: () => void, ms: number) {
    this.timers.push({ at: this.time + Math.max(Math.ceil(ms), 1), run });
    return this.timers.sort((a, b) => a.at - b.at);
  }

  pass(ms: number) {
    const end = this.time + ms;
    while (this.timers[0] && this.timers[0].at <= end) {
      const { at, run } = this.timers.shift()!;
      this.time = at;
      run();
    }
    this.time = end;
  }
}

/** Calls to Postgres of one kind, in order. Each takes effect in one step, and its reply arrives in a later one. */
export class Calls {
  private readonly steps: (() => void)[] = [];

  get isEmpty() {
    return this.steps.length === 0;
  }

  add<Reply>(effect: () => Reply, onReply: (reply: Reply) => void) {
    let reply: Reply;
    this.steps.push(
      () => (reply = effect()),
      () => onReply(reply),
    );
  }

  step() {
    this.steps.shift()?.();
  }

  finish() {
    while (!this.isEmpty) this.step();
  }
}

export const CALLS = [
  'reserve',
  'load',
  'run script',
  'record',
  'park',
  'hand over',
  'pull',
  'health',
  'write ticket',
] as const;
export type CallsByKind = Record<(typeof CALLS)[number], Calls>;

/** Stands in for `ParkingWriter`. */
export function parkingWriter(table: Table, calls: CallsByKind, onHandedOver: (ticket: Ticket) => void) {
  const writer = (kind: Calls, write: (ticket: Ticket) => void) => ({
    add: ({ row, onDone }: { row: Ticket; onDone: () => void }) => kind.add(() => write(row), onDone),
  });
  const puller = <Request>(find: (request: Request) => Ticket[]) => ({
    add: ({ request, onFound }: { request: Request; onFound: (found: Ticket[]) => void }) =>
      calls.pull.add(() => find(request), onFound),
  });
  return {
    parkings: writer(calls.park, (ticket) => table.park(ticket)),
    handOvers: writer(calls['hand over'], (ticket) => {
      table.park(ticket);
      onHandedOver(ticket);
    }),
    pulls: puller((request: ParkedPull) => table.pull(request).map(ticketOf)),
    exemptPulls: puller((request: ParkedPull & { wantsProbe: boolean }) => {
      const expired = table.pull(request).filter(({ dueAt }) => dueAt < table.now() - 5 * SECOND);
      const probe = request.wantsProbe && table.probe(request.held);
      return [
        ...expired.map((row) => ({ ...ticketOf(row), exemption: 'last attempt' })),
        ...(probe ? [{ ...ticketOf(probe), exemption: 'probe' }] : []),
      ];
    }),
  };
}
