import { Injectable } from '@nestjs/common';
import { Any, EntityManager } from 'typeorm';
import { SECOND } from '#core';
import { StoredEvent, rejectionsWithTag, searchEvents, type DeliveryKey } from '#store';
import { Caller } from '../access/caller.js';
import { EventsService } from '../events/events.service.js';
import { termsOf } from '../events/subject-terms.js';
import { cursorOf, type Page } from '../http/paging.js';
import { Problem } from '../http/problem.js';
import { RejectedService } from '../rejected/rejected.service.js';
import type { ExportQuery, ExportedItem } from './export.schemas.js';
import { TenantsService } from './tenants.service.js';

/** A page ends with the item that reaches either. */
const PAGE = { bytes: 4 * 1024 * 1024, ms: SECOND };

/** Events come first, and then rejected records. The second half of a cursor says which it is among. */
const AMONG = { events: 0, rejections: 1 };
const FIRST_REJECTION: DeliveryKey = { event: 2 ** 52, endpoint: AMONG.rejections };

interface Listing {
  entries: { cursor: DeliveryKey; read: () => Promise<ExportedItem> }[];
  next: DeliveryKey | null;
}

/** Gives what is held on the person that a tag names. */
@Injectable()
export class ExportService {
  constructor(
    private readonly db: EntityManager,
    private readonly tenants: TenantsService,
    private readonly events: EventsService,
    private readonly rejected: RejectedService,
  ) {}

  async page(caller: Caller, id: string, query: ExportQuery): Promise<Page<ExportedItem>> {
    const tenant = await this.tenants.requireKnown(caller.scope(id));
    const { entries, next } = await (query.cursor?.endpoint === AMONG.rejections
      ? this.listRejections(caller, tenant, query)
      : this.listEvents(caller, tenant, query));

    const deadline = performance.now() + PAGE.ms;
    const data: ExportedItem[] = [];
    let bytes = 0;
    for (const { cursor, read } of entries) {
      const item = await read().catch(unlessGone);
      if (!item) continue;
      data.push(item);
      bytes += Buffer.byteLength(JSON.stringify(item));
      if (bytes >= PAGE.bytes || performance.now() > deadline) return { data, next_cursor: cursorOf(cursor) };
    }
    return { data, next_cursor: next && cursorOf(next) };
  }

  private async listEvents(caller: Caller, tenant: string, { tag, ...page }: ExportQuery): Promise<Listing> {
    const { keys, cursor } = await searchEvents(this.db, { ...termsOf(caller, { tag }), tenant, ...page });
    const events = await this.db.find(StoredEvent, {
      select: { seq: true, id: true, key: true },
      where: { seq: Any(keys.map(({ event }) => event)) },
      order: { seq: 'DESC' },
    });
    const hasRejections = async (): Promise<boolean> =>
      (await rejectionsWithTag(this.db, { tenant, tag, before: FIRST_REJECTION.event, limit: 1 })).length > 0;
    return {
      entries: events.map(({ seq, id, key }) => ({
        cursor: { event: seq, endpoint: AMONG.events },
        read: async () => ({
          kind: 'event',
          event: await this.events.story(caller, id, { tenant }),
          key_base64: key?.toString('base64') ?? null,
        }),
      })),
      next: cursor ?? ((await hasRejections()) ? FIRST_REJECTION : null),
    };
  }

  private async listRejections(
    caller: Caller,
    tenant: string,
    { tag, cursor = FIRST_REJECTION, limit }: ExportQuery,
  ): Promise<Listing> {
    const seqs = await rejectionsWithTag(this.db, { tenant, tag, before: cursor.event, limit });
    const entries: Listing['entries'] = seqs.map((seq) => ({
      cursor: { event: seq, endpoint: AMONG.rejections },
      read: async () => ({
        kind: 'rejected_record',
        // A record can be for several tenants, and the audit log must name the one that was asked for.
        rejected_record: await this.rejected.get(new Caller(caller.key), `rej_${seq}`),
      }),
    }));
    return { entries, next: entries[limit - 1]?.cursor ?? null };
  }
}

/** Something can expire between being listed and being read. */
function unlessGone(error: unknown): undefined {
  if (error instanceof Problem && error.status === 404) return undefined;
  throw error;
}
