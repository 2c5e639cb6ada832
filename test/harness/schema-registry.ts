import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { onCleanup } from './cleanup.js';
import { protoText } from './proto-text.js';

interface Schema {
  schema: string;
  schemaType?: string;
  references?: { name: string; subject: string; version: number }[];
}

interface Version extends Schema {
  id: number;
  guid: string;
  subject: string;
  version: number;
}

type Reply = [status: number, body: object | string];

const CREDENTIALS = 'reader:p@ss';

/** The calls of Confluent's Schema Registry API that serializers and readers make, behind basic authentication. */
export class MockRegistry {
  /** Stands in for every answer. */
  outage: Reply | 'silence' | undefined;
  requests = 0;
  private readonly schemas: Version[] = [];
  private readonly server = createServer((request, response) => void this.handle(request, response));
  private port = 0;

  get url(): string {
    return `http://${CREDENTIALS.replace('@', '%40')}@127.0.0.1:${this.port}`;
  }

  /** Gives its id. A subject such as `:.sales:orders-value` is in a context, which has ids of its own. */
  register(subject: string, schema: Schema, id = this.schemas.length + 1): number {
    const version = this.schemas.filter((known) => known.subject === subject).length + 1;
    // The API leaves out the type of an Avro schema.
    const schemaType = schema.schemaType === 'AVRO' ? undefined : schema.schemaType;
    this.schemas.push({ ...schema, schemaType, id, guid: guidOf(schema), subject, version });
    return id;
  }

  /** After `close`, listens on the same port again. */
  async listen(): Promise<void> {
    await once(this.server.listen(this.port, '127.0.0.1'), 'listening');
    this.port = (this.server.address() as AddressInfo).port;
  }

  async close(): Promise<void> {
    const closed = new Promise((resolve) => this.server.close(resolve));
    this.server.closeAllConnections();
    await closed;
  }

  private async handle(request: IncomingMessage, response: ServerResponse): Promise<void> {
    this.requests++;
    const written = await text(request);
    if (this.outage === 'silence') return;
    const [status, body] = this.outage ?? this.answer(request, written);
    response.writeHead(status, { 'content-type': 'application/vnd.schemaregistry.v1+json' });
    response.end(typeof body === 'string' ? body : JSON.stringify(body));
  }

  private answer({ method, url = '', headers }: IncomingMessage, body: string): Reply {
    if (headers.authorization !== `Basic ${btoa(CREDENTIALS)}`) return failure(401, 'Unauthorized');
    const [, kind, name = '', part, version] = url.split('?')[0]!.split('/').map(decodeURIComponent);
    // An id is a 32-bit integer, and any other matches no route.
    if (kind === 'schemas' && name === 'ids' && Number(part) < 2 ** 31) {
      const wanted = new URLSearchParams(url.split('?')[1]).get('subject');
      const found = this.withId(Number(part), wanted);
      if (!found) return failure(40403, 'Schema not found');
      return [200, { ...contentOf(found), subject: wanted === null ? undefined : found.subject }];
    }
    if (kind === 'schemas' && name === 'guids') {
      const found = this.schemas.find(({ guid }) => guid === part);
      if (!found) return failure(40403, 'Schema not found');
      return [200, version === 'ids' ? [{ context: contextOf(found), id: found.id }] : contentOf(found)];
    }
    if (kind !== 'subjects') return failure(404, 'HTTP 404 Not Found');
    const versions = this.schemas.filter(({ subject }) => subject === name);
    if (method === 'GET') {
      const found = versions[Number(version) - 1];
      return found ? [200, found] : failure(versions.length > 0 ? 40402 : 40401, 'Not found');
    }
    const given = JSON.parse(body) as Schema;
    if (given.schemaType === 'PROTOBUF') given.schema = protoText(given.schema);
    const same = versions.find(({ schema }) => schema === given.schema);
    if (part === 'versions') {
      return [200, { id: same?.id ?? this.register(name, given), guid: guidOf(given) }];
    }
    return same ? [200, same] : failure(40403, 'Schema not found');
  }

  /** Under that subject in the default context, or else in another, or else under any in the default context. */
  private withId(id: number, subject: string | null): Version | undefined {
    const all = this.schemas.filter((known) => known.id === id);
    return (
      all.find((known) => known.subject === subject) ??
      all.find((known) => known.subject === `:${contextOf(known)}:${String(subject)}`) ??
      all.find((known) => contextOf(known) === '.')
    );
  }
}

function contentOf({ schema, schemaType, references }: Schema): Schema {
  return { schema, schemaType, references };
}

function contextOf({ subject }: Version): string {
  return /^:(\.[^:]+):/.exec(subject)?.[1] ?? '.';
}

export function guidOf({ schema }: Schema): string {
  const digest = createHash('md5').update(schema).digest('hex');
  return digest.replace(/^(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-');
}

function failure(code: number, message: string): Reply {
  return [Number(String(code).slice(0, 3)), { error_code: code, message }];
}

export async function startRegistry(): Promise<MockRegistry> {
  const registry = new MockRegistry();
  await registry.listen();
  onCleanup(() => registry.close());
  return registry;
}

/** A record's value as serializers write it. */
export function framed(schemaId: number, payload: Buffer | string): Buffer {
  const header = Buffer.alloc(5);
  header.writeUInt32BE(schemaId, 1);
  return Buffer.concat([header, Buffer.from(payload)]);
}
