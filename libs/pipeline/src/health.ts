import { setTimeout as sleep } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import { EntityManager } from 'typeorm';
import { z } from 'zod';
import { BatchTransport, Cluster } from '#bus';
import { reasonOf } from '#runtime';
import { RecordReader } from './record-reader.js';
import { TicketOffice } from './ticket-office.js';

const CHECK_TIMEOUT_MS = 2000;

export const readiness = z.object({
  status: z.enum(['ready', 'degraded', 'unready']),
  problems: z.array(z.string()),
});
export type Readiness = z.infer<typeof readiness>;

@Injectable()
export class Health {
  /** A client's retries can outlast a check, which would then never learn the cause. */
  private readonly lastFailures = new Map<string, string | undefined>();

  constructor(
    private readonly db: EntityManager,
    private readonly cluster: Cluster,
    private readonly transport: BatchTransport,
    private readonly tickets: TicketOffice,
    private readonly reader: RecordReader,
  ) {}

  /** A process that only serves the API is merely degraded without Kafka, since it still stores events. */
  async readiness(): Promise<Readiness> {
    const [postgres, kafka] = await Promise.all([
      this.problemsOf('Postgres', this.db.query('SELECT 1')),
      this.problemsOf('Kafka', this.cluster.ping()),
    ]);
    const grave = this.transport.hasFeeds ? [...postgres, ...kafka, ...this.transport.problems] : postgres;
    const problems = [...new Set([...grave, ...kafka, ...this.tickets.problems, ...this.reader.problems])];
    if (grave.length > 0) return { status: 'unready', problems };
    return { status: problems.length > 0 ? 'degraded' : 'ready', problems };
  }

  private async problemsOf(service: string, check: Promise<unknown>): Promise<string[]> {
    const outcome = check.then(() => undefined, reasonOf);
    void outcome.then((failure) => this.lastFailures.set(service, failure));
    const timeout = sleep(CHECK_TIMEOUT_MS, undefined, { ref: false }).then(() =>
      [`no answer within ${CHECK_TIMEOUT_MS} ms`, this.lastFailures.get(service)]
        .filter(Boolean)
        .join(', after: '),
    );
    const problem = await Promise.race([outcome, timeout]);
    return problem === undefined ? [] : [`${service} is unavailable: ${problem}`];
  }
}
