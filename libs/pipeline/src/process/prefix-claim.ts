import { setTimeout as sleep } from 'node:timers/promises';
import { Injectable, type OnApplicationShutdown } from '@nestjs/common';
import { EntityManager } from 'typeorm';
import { BatchTransport, Cluster, PrefixOwner } from '#bus';
import { HOUR, SECOND, Settings, Topics } from '#core';
import { Log, reasonOf, within } from '#runtime';
import { readInstallation, type Installation } from '#store';

const CHECK_INTERVAL_MS = 5 * SECOND;
const RETRY_INTERVAL_MS = 250;
/** Kafka lets a commit expire after a week, or a day in old versions. */
const RENEWAL_INTERVAL_MS = HOUR;
/** A consumer that was killed stays in its group for 10 s. */
const LONGEST_CONTESTED_MS = 15 * SECOND;
/** A new cluster needs a moment to set up its groups. */
const QUIET_FOR_MS = 10 * SECOND;

export const PREFIX_FIX =
  'Give this installation another HOOKLINE_PREFIX. If the other is gone for good, run `hookline claim-prefix`.';

export class PrefixTaken extends Error {
  constructor(prefix: string, by = 'belongs to another database') {
    super(
      `HOOKLINE_PREFIX "${prefix}" ${by}. Two installations would split each other's events. ${PREFIX_FIX}`,
    );
  }
}

export function ownerNoteOf({ id, copy }: Installation): string {
  return `${id}/${copy}`;
}

/** Whose the prefix is. `contested` means that it may be claimed, unless a process is running under it. */
export function ownershipOf(
  note: string | undefined,
  installation: Installation,
): 'ours' | 'free' | 'contested' | 'taken' {
  if (note === ownerNoteOf(installation)) return 'ours';
  if (note === undefined) return installation.predatesClaims ? 'free' : 'contested';
  // A restored backup, or a copy that is meant to run beside its original.
  return note.startsWith(`${installation.id}/`) ? 'contested' : 'taken';
}

/** Keeps one prefix to one database. A process reads nothing from Kafka until its database holds the prefix. */
@Injectable()
export class PrefixClaim implements OnApplicationShutdown {
  private readonly owner: PrefixOwner;
  private readonly stopping = new AbortController();
  private held: { note: string; writtenAt: number } | undefined;
  private contestedSince: number | undefined;
  private checking: Promise<void> | undefined;

  constructor(
    private readonly db: EntityManager,
    private readonly cluster: Cluster,
    private readonly transport: BatchTransport,
    private readonly settings: Settings,
    private readonly topics: Topics,
    private readonly log: Log,
  ) {
    this.owner = new PrefixOwner(settings);
  }

  /**
   * Fails the start if Kafka shows within 3 s that the prefix is taken. Otherwise `keep` checks. @throws PrefixTaken
   */
  async checkBriefly(): Promise<void> {
    await within(3 * SECOND, this.check()).catch((error: unknown) => {
      if (error instanceof PrefixTaken) throw error;
    });
  }

  /** Starts the consumers once the prefix is held, and goes on checking until shutdown. @throws PrefixTaken */
  async keep(): Promise<void> {
    const { signal } = this.stopping;
    const startedAt = Date.now();
    let lastFailure: string | undefined;
    while (!signal.aborted) {
      if (this.held) this.transport.startReading();
      await sleep(this.held ? CHECK_INTERVAL_MS : RETRY_INTERVAL_MS, undefined, { signal }).catch(
        () => undefined,
      );
      if (this.stopping.signal.aborted) return;
      await this.check().catch((error: unknown) => {
        if (error instanceof PrefixTaken) throw error;
        const reason = reasonOf(error);
        if (this.held) return;
        this.transport.holdBack(`could not claim HOOKLINE_PREFIX: ${reason}`);
        if (reason === lastFailure || Date.now() - startedAt < QUIET_FOR_MS) return;
        this.log.warn({ reason }, 'could not claim the prefix; trying again');
        lastFailure = reason;
      });
    }
  }

  onApplicationShutdown(): Promise<void> {
    this.stopping.abort();
    return this.owner.close();
  }

  private check(): Promise<void> {
    return (this.checking ??= this.claim().finally(() => (this.checking = undefined)));
  }

  private async claim(): Promise<void> {
    // Groups are checked before the note. A process writes its note before joining, so a member's note is always seen.
    const isInUse = !this.held && (await this.owner.isInUse());
    // The note is read before the database, since another process may have just rewritten it after a restore.
    const note = await this.owner.read();
    const installation = await readInstallation(this.db);
    const ours = ownerNoteOf(installation);
    const ownership = ownershipOf(note, installation);

    if (ownership === 'taken') throw new PrefixTaken(this.settings.prefix);
    if (ownership === 'contested') {
      // The database may have been restored under this process, or the note lost with its topic.
      const wasTakenOver = this.held && note !== undefined && note !== this.held.note;
      if (wasTakenOver) throw new PrefixTaken(this.settings.prefix, 'has gone to a copy of this database');
      if (isInUse) return this.failAsInUse();
    }
    if (ownership === 'ours' && Date.now() - (this.held?.writtenAt ?? 0) < RENEWAL_INTERVAL_MS) {
      if (this.held) this.held.note = ours;
      return;
    }
    await this.cluster.ensureOwnTopics([this.topics.replay]);
    await this.owner.write(ours);
    this.held = { note: ours, writtenAt: Date.now() };
  }

  /** At first the error is one that `keep` retries, since the group's members may belong to a killed process. */
  private failAsInUse(): never {
    const by = 'is in use by a Hookline that runs on another database';
    this.contestedSince ??= Date.now();
    if (Date.now() - this.contestedSince > LONGEST_CONTESTED_MS) {
      throw new PrefixTaken(this.settings.prefix, by);
    }
    throw new Error(`it ${by}, unless that was just killed`);
  }
}
