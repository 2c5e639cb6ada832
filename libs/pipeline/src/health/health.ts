import { setTimeout as sleep } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import { BatchTransport, Cluster } from '#bus';
import { reasonOf } from '#runtime';
import { PostgresHealth } from '../process/postgres-health.js';
import { RecordReader } from '../intake/record-reader.js';
import { TicketWriter } from '../tickets/ticket-writer.js';

const CHECK_TIMEOUT_MS = 2000;

export const readiness = z.object({
  status: z.enum(['ready', 'degraded', 'unready']),
  problems: z.array(z.string()),
});
export type Readiness = z.infer<typeof readiness>;

@Injectable()
export class Health {
  /** A ping can fail after its check has timed out, so its reason is kept for the next check to report. */
  private lastKafkaFailure: string | undefined;
  private phase: 'starting' | 'running' | 'stopping' = 'starting';

  constructor(
    private readonly postgres: PostgresHealth,
    private readonly cluster: Cluster,
    private readonly transport: BatchTransport,
    private readonly tickets: TicketWriter,
    private readonly reader: RecordReader,
  ) {}

  /** Makes the process unready for good, so that a load balancer stops sending to it. */
  announceStop(): void {
    this.phase = 'stopping';
  }

  /** A process that reads no topic is unready only if it cannot store events. Other problems make it degraded. */
  async readiness(): Promise<Readiness> {
    if (this.phase === 'stopping') return { status: 'unready', problems: ['it is stopping'] };
    const [{ storing, sending }, kafka, warnings] = await Promise.all([
      this.postgres.problems(),
      this.kafkaProblems(),
      this.transport.warnings(),
    ]);
    const ofPipeline = [...storing, ...sending, ...kafka, ...this.transport.problems];
    // Every process rebalances at the same moment, so a load balancer would be left with none.
    const tolerated = this.phase === 'starting' ? [] : this.transport.rebalances;
    const blocking = this.transport.hasFeeds
      ? ofPipeline.filter((problem) => !tolerated.includes(problem))
      : storing;
    const problems = [
      ...new Set([...ofPipeline, ...warnings, ...this.tickets.problems, ...this.reader.problems]),
    ];
    if (blocking.length > 0) return { status: 'unready', problems };
    if (this.phase === 'starting') this.phase = 'running';
    return { status: problems.length > 0 ? 'degraded' : 'ready', problems };
  }

  private async kafkaProblems(): Promise<string[]> {
    const outcome = this.cluster.ping().then(() => undefined, reasonOf);
    void outcome.then((failure) => (this.lastKafkaFailure = failure));
    const timeout = sleep(CHECK_TIMEOUT_MS, undefined, { ref: false }).then(() =>
      [`no answer within ${CHECK_TIMEOUT_MS} ms`, this.lastKafkaFailure].filter(Boolean).join(', after: '),
    );
    const problem = await Promise.race([outcome, timeout]);
    return problem === undefined ? [] : [`Kafka is unavailable: ${problem}`];
  }
}
