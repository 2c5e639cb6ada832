import { Injectable } from '@nestjs/common';
import { EntityManager } from 'typeorm';
import { recordAt } from '#bus';
import {
  HeaderList,
  InvalidEvent,
  Settings,
  Skipped,
  Topics,
  readReplayRequest,
  sourceOf,
  type SourceRecord,
} from '#core';
import { Acceptor, REPLAY_REFUSALS, RecordReader } from '#pipeline';
import { reasonOf } from '#runtime';
import { RejectedRecord, aloneOrShared, eraseRejection, replayDeliveries, tenantColumnsOf } from '#store';
import type { Caller } from '../access/caller.js';
import { findPage, type Page } from '../http/paging.js';
import { Problem, found } from '../http/problem.js';
import {
  presentRejected,
  type RejectedDetail,
  type RejectedQuery,
  type RejectedView,
  type Reprocessed,
} from './rejected.schemas.js';

const WITHOUT_BYTES = {
  seq: true,
  topic: true,
  partition: true,
  offset: true,
  reason: true,
  tenant: true,
  tenants: true,
  erasedFor: true,
  eventId: true,
  rejectedAt: true,
};

@Injectable()
export class RejectedService {
  constructor(
    private readonly db: EntityManager,
    private readonly reader: RecordReader,
    private readonly acceptor: Acceptor,
    private readonly topics: Topics,
    private readonly settings: Settings,
  ) {}

  list({ topic, tenant, ...page }: RejectedQuery): Promise<Page<RejectedView>> {
    return findPage(
      this.db,
      RejectedRecord,
      { where: { topic, tenant: tenant && aloneOrShared(tenant) }, select: WITHOUT_BYTES, ...page },
      presentRejected,
    );
  }

  async get(caller: Caller, id: string): Promise<RejectedDetail> {
    const record = await this.find(caller, id);
    return {
      ...presentRejected(record),
      withheld: record.isWithheld,
      key_base64: record.key?.toString('base64') ?? null,
      value_base64: record.value.toString('base64'),
      value: record.value.toString(),
      headers: record.headers.map(([name, value_base64]) => ({ name, value_base64 })),
    };
  }

  /** Reads it as ingest would now. It gets the id that it would have got then, so doing this twice is harmless. */
  async reprocess(caller: Caller, id: string): Promise<Reprocessed> {
    const record = await this.find(caller, id);
    const outcome = await (record.topic === this.topics.replay ? this.replay(record) : this.accept(record));
    if (outcome instanceof InvalidEvent) {
      // Store the tenant if this reading has found it, such as from a new default, since erasure finds records by
      // tenant.
      const learnt = {
        reason: outcome.reason,
        tags: outcome.subject.tags,
        ...tenantColumnsOf(outcome.subject),
      };
      await this.db.update(RejectedRecord, { seq: record.seq }, learnt);
      throw new Problem(422, `it is still rejected: ${outcome.reason}`, outcome.fields);
    }
    await this.db.delete(RejectedRecord, { seq: record.seq });
    return { event_id: outcome };
  }

  async delete(caller: Caller, id: string): Promise<void> {
    await eraseRejection(this.db, (await this.find(caller, id)).seq);
  }

  private async accept(record: RejectedRecord): Promise<string | InvalidEvent> {
    const { topic } = record;
    // Read as an envelope, it could go to the default tenant and not its own.
    if (!sourceOf(this.settings, topic)) return new InvalidEvent(`no source of this process names ${topic}`);
    const fetched = record.isWithheld ? await this.fetch(record) : copyIn(record);
    if (!fetched) throw new Problem(422, `${topic} no longer holds it, and no copy was kept`);
    await this.reader.prepareFor([fetched]).catch((error: unknown) => {
      throw new Problem(503, reasonOf(error));
    });
    const read = this.reader.read(fetched);
    if (read instanceof Skipped) return new InvalidEvent(`it would be skipped, since ${read.reason}`);
    if (read instanceof InvalidEvent) return read;
    const [tenant, ...others] = (read.tenants ?? [read.tenant]).filter(
      (one) => !record.erasedFor?.includes(one),
    );
    if (tenant === undefined) return new InvalidEvent('it has been erased for its tenant');
    const event = { ...read, tenant, tenants: others.length > 0 ? [tenant, ...others] : undefined };
    const arrival = this.acceptor.arrivalOf(event, fetched.value?.length ?? 0);
    await this.acceptor.accept([arrival]);
    return arrival.content instanceof InvalidEvent ? arrival.content : read.id;
  }

  private fetch(record: RejectedRecord): Promise<SourceRecord | undefined> {
    return recordAt(this.settings, record).catch((error: unknown) => {
      throw new Problem(503, `it cannot be read from ${record.topic}: ${reasonOf(error)}`);
    });
  }

  private async replay({ value }: RejectedRecord): Promise<string | InvalidEvent> {
    const line = readReplayRequest(value);
    const [result] = await replayDeliveries(
      this.db,
      line ? [{ webhookId: line.webhook_id, eventId: line.event_id, serial: line.serial }] : [],
    );
    const refusal = REPLAY_REFUSALS[result ?? 'unreadable'];
    return line && !refusal ? line.event_id : new InvalidEvent(refusal ?? '');
  }

  private async find(caller: Caller, id: string): Promise<RejectedRecord> {
    const seq = Number(/^rej_(\d{1,15})$/.exec(id)?.[1] ?? 0);
    const record = found(await this.db.findOneBy(RejectedRecord, { seq }), 'rejected record');
    if (!record.tenants) caller.scope(record.tenant ?? undefined);
    return record;
  }
}

function copyIn({ topic, partition, offset, timestamp, key, value, headers }: RejectedRecord): SourceRecord {
  return {
    topic,
    partition,
    offset,
    timestamp,
    key,
    // An erased record has no value and no headers. An empty value with a schema's id in a header is a valid message.
    value: value.length > 0 || headers.length > 0 ? value : null,
    headers: new HeaderList(
      headers.map(([name, base64]) => [name, base64 === null ? null : Buffer.from(base64, 'base64')]),
    ),
  };
}
