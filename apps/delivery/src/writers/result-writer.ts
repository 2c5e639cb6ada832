import { Injectable } from '@nestjs/common';
import { EntityManager } from 'typeorm';
import { SECOND, groupBy, type Ticket } from '#core';
import { PostgresHealth, ResultReporter, TicketWriter, type StoredResult } from '#pipeline';
import { Batcher, Log, retryUntilDone } from '#runtime';
import { writeInParts, recordAttempts, type AttemptResult } from '#store';
import { holdMsAfter } from '../lane/throttle.js';
import { HealthWriter } from './health-writer.js';

/**
 * Once this much is unsaved, only tenants with few unsaved results get slots, and past `MOST_UNSAVED` none does. That
 * bounds what a crash can repeat.
 */
const ROOM = { results: 1024, bytes: 4 * 1024 * 1024 };
const FEW_UNSAVED = 4;
const MOST_UNSAVED = 8192;
const BYTES_PER_WRITE = 1024 * 1024;
const SPACING_MS = 40;

export interface UnsavedResult extends StoredResult {
  /** It is given the endpoint's ordered deliveries that the batch has unblocked, if any. */
  onStored: (unblocked?: Ticket[]) => void;
}

/** Roughly the text that a receiver has added to a result. */
function bytesOf({ attempt: { response, exchange } }: UnsavedResult): number {
  const headers = exchange ? [...exchange.request, ...(exchange.response ?? [])] : [];
  const excerptBytes = response?.excerpt?.length ?? 0;
  return headers.reduce((sum, [name, value]) => sum + name.length + (value?.length ?? 0), excerptBytes);
}

/** Stores attempts in batches, then tells the lanes, writes the tickets of retries and counts the attempts. */
@Injectable()
export class ResultWriter {
  private readonly unsaved: Batcher<UnsavedResult> = new Batcher<UnsavedResult>(
    { items: ROOM.results, bytes: BYTES_PER_WRITE, bytesOf, tenantOf: ({ endpoint }) => endpoint.tenant },
    (batch) => this.write(batch),
    // An ordered delivery holds up the next until its result is stored, and what a full batch leaves should not wait.
    (batch) =>
      Date.now() - this.lastOrderedAt < SECOND || this.unsaved.size > batch.length ? 0 : SPACING_MS,
  );
  private readonly unsavedByTenant = new Map<string, number>();
  private lastOrderedAt = 0;

  constructor(
    private readonly db: EntityManager,
    private readonly postgres: PostgresHealth,
    private readonly tickets: TicketWriter,
    private readonly health: HealthWriter,
    private readonly reporter: ResultReporter,
    private readonly log: Log,
  ) {}

  add(result: UnsavedResult): void {
    if (result.isOrdered) this.lastOrderedAt = Date.now();
    this.unsaved.add(result);
    this.tally(result, 1);
  }

  /** Resolves once the last result is stored. */
  close(): Promise<void> {
    return this.unsaved.drained();
  }

  hasRoomFor(tenant: string): boolean {
    const { size, bytes } = this.unsaved;
    if (size < ROOM.results && bytes < ROOM.bytes) return true;
    return size < MOST_UNSAVED && (this.unsavedByTenant.get(tenant) ?? 0) < FEW_UNSAVED;
  }

  private tally({ endpoint: { tenant } }: UnsavedResult, change: number): void {
    this.unsavedByTenant.set(tenant, (this.unsavedByTenant.get(tenant) ?? 0) + change);
  }

  private async write(results: UnsavedResult[]): Promise<void> {
    // Whoever sees a delivery dead of a 410 should find its endpoint disabled.
    if (results.some(({ attempt }) => attempt.result.kind === 'gone')) await this.health.drain();
    const store = (): Promise<Ticket[]> => this.postgres.watch('store attempts', this.record(results));
    const tickets = await retryUntilDone(this.log, 'store attempts', store);
    const unblocked = groupBy(tickets, ({ endpoint }) => endpoint);
    // Lanes let go of these deliveries before the tickets of their retries are written.
    for (const result of results) {
      const { ticket, onStored } = result;
      this.tally(result, -1);
      onStored(unblocked.get(ticket.endpoint));
      unblocked.delete(ticket.endpoint);
    }
    const retries = [];
    for (const { ticket, outcome } of results) {
      if (outcome.status !== 'retrying' || !outcome.tier) continue;
      const next = { ...ticket, serial: ticket.serial + 1, due: outcome.dueAt };
      retries.push({ ticket: next, tier: outcome.tier });
    }
    void this.tickets.postpone(retries);
    this.reporter.report(results, holdMsAfter);
  }

  /** Postgres could refuse only the text of a receiver's answer, so a refused attempt is stored without it. */
  private async record(results: AttemptResult[]): Promise<Ticket[]> {
    const unblocked: Ticket[] = [];
    const write = async (some: AttemptResult[]): Promise<void> => {
      unblocked.push(...(await recordAttempts(this.db, some)));
    };
    await writeInParts(results, write, ({ attempt, ...result }) => {
      const response = attempt.response && { ...attempt.response, excerpt: null };
      return write([{ ...result, attempt: { ...attempt, response, exchange: undefined } }]);
    });
    return unblocked;
  }
}
