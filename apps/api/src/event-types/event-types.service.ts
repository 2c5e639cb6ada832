import { Injectable } from '@nestjs/common';
import { EntityManager } from 'typeorm';
import { jsonMembers, trimmed } from '#core';
import { EventSchema } from '#pipeline';
import { CATALOGUE, EventType, changeEndpoints } from '#store';
import { findPage, type Page, type PageQuery } from '../http/paging.js';
import { Problem, found } from '../http/problem.js';
import { presentEventType, type EventTypeFields, type EventTypeView } from './event-type.schemas.js';

/** The catalogue. It describes types and can constrain them, but a type need not be in it to be published. */
@Injectable()
export class EventTypesService {
  constructor(private readonly db: EntityManager) {}

  /** `body` is what the fields were read from. */
  async put(name: string, fields: EventTypeFields, body: Buffer = Buffer.alloc(0)): Promise<EventTypeView> {
    const schemaText = writtenIn(body, 'schema');
    const schema = schemaText === null ? undefined : new EventSchema(schemaText);
    const fault = schema?.fault;
    if (fault) throw Problem.inFields([{ field: 'schema', message: `cannot be used: ${fault}` }]);
    const example = writtenIn(body, 'example');
    const violation = example === null ? undefined : schema?.violationIn(fields.example);
    if (violation) {
      throw Problem.inFields([{ ...violation, field: violation.field.replace('data', 'example') }]);
    }

    const row = { name, description: fields.description, example, schema: schemaText };
    await this.change((db) => db.upsert(EventType, row, ['name']));
    return this.get(name);
  }

  list(page: PageQuery): Promise<Page<EventTypeView>> {
    return findPage(this.db, EventType, { where: {}, ...page }, presentEventType);
  }

  async get(name: string): Promise<EventTypeView> {
    return presentEventType(found(await this.db.findOneBy(EventType, { name }), 'event type'));
  }

  async delete(name: string): Promise<void> {
    await this.get(name);
    await this.change((db) => db.delete(EventType, { name }));
  }

  private async change(write: (db: EntityManager) => Promise<unknown>): Promise<void> {
    await changeEndpoints(this.db, (db) => write(db).then(() => [CATALOGUE]));
  }
}

/** A field as it was written, so that its numbers stay exact. */
function writtenIn(body: Buffer, field: keyof EventTypeFields): string | null {
  const json = trimmed(body);
  const member = jsonMembers(json)?.members.findLast(({ name }) => name === field);
  const written = member ? json.toString('utf8', member.start, member.end) : 'null';
  return written === 'null' ? null : written;
}
