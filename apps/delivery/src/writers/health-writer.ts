import { Injectable } from '@nestjs/common';
import { EntityManager } from 'typeorm';
import { EndpointCache } from '#pipeline';
import { Batcher, Log, retryUntilDone } from '#runtime';
import {
  StepLimit,
  releaseRetries,
  saveHealth,
  writeInParts,
  type Endpoint,
  type HealthReport,
} from '#store';

const RETRIES_PER_STATEMENT = 10_000;

/** Stores what lanes learn of their endpoints' health, for the API and for each endpoint's next owner. */
@Injectable()
export class HealthWriter {
  private readonly reports = new Batcher<HealthReport>({ items: 1000 }, (batch) =>
    retryUntilDone(this.log, "store endpoints' health", () =>
      writeInParts(batch, (part) => this.write(part)),
    ),
  );
  /** The latest release of each tenant. */
  private readonly releases = new Map<string, Promise<void>>();

  constructor(
    private readonly db: EntityManager,
    private readonly endpoints: EndpointCache,
    private readonly log: Log,
  ) {}

  report(report: HealthReport): void {
    this.reports.add(report);
  }

  /** A tenant's run one at a time, so that many breakers which close together take one connection. */
  releaseRetries({ seq, tenant }: Pick<Endpoint, 'seq' | 'tenant'>): Promise<void> {
    const limit = new StepLimit(RETRIES_PER_STATEMENT);
    const release = (this.releases.get(tenant) ?? Promise.resolve()).then(() =>
      retryUntilDone(this.log, 'release retries', () =>
        limit.run((rows) => releaseRetries(this.db, seq, rows)),
      ),
    );
    this.releases.set(tenant, release);
    return release;
  }

  drain(): Promise<void> {
    return this.reports.drained();
  }

  private async write(reports: HealthReport[]): Promise<void> {
    const latest = new Map(reports.map((report) => [report.seq, report]));
    for (const { tenant, id, seq, disabledReason } of await saveHealth(this.db, [...latest.values()])) {
      const line = { tenant, webhook_id: id };
      const report = latest.get(seq);
      if (disabledReason) this.log.warn({ ...line, reason: disabledReason }, 'disabled a webhook');
      else if (report?.breakerOpenedAt) this.log.warn(line, "opened a webhook's breaker");
      else this.log.info(line, report?.failingSince ? 'a webhook is failing' : 'a webhook has recovered');
    }
    await this.endpoints.refresh();
  }
}
