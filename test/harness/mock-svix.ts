import { randomBytes } from 'node:crypto';
import type { ServerResponse } from 'node:http';
import { Webhook } from 'svix';
import { type Answer, type ReceivedRequest, startReceiver } from './receiver.js';

type Fields = Record<string, unknown>;

export interface MockEndpoint {
  /** As it is listed. */
  fields: Fields & { id: string; url: string };
  key: string;
  headers: Record<string, string>;
  /** The hosted service's `transformation`, `oauth`, `mtls` and `ca`. */
  parts: Record<string, Fields>;
}

interface MockApplication {
  fields: Fields & { id: string; uid?: string | null };
  endpoints: MockEndpoint[];
  destinations: Fields[];
}

const LARGEST_PAGE = 50;
const SENSITIVE = /^(authorization|x-api-key|x-auth-token)$/i;
const LONG_AGO = { createdAt: '2024-01-01T00:00:00Z', updatedAt: '2024-01-01T00:00:00Z' };

let made = 0;
/** Svix's ids sort by age. */
const newId = (prefix: string) =>
  `${prefix}_${String(++made).padStart(7, '0')}${randomBytes(10).toString('hex')}`;

export const newSvixSecret = () => `whsec_${randomBytes(24).toString('base64')}`;

/** As much of a Svix server as an import reads and a publisher calls, on loopback. */
export class MockSvix {
  /** Anything but a GET with this one is rejected. */
  readonly readerToken = `reader_${randomBytes(12).toString('hex')}`;
  readonly publisherToken = `publisher_${randomBytes(12).toString('hex')}`;
  readonly rejectedWrites: string[] = [];
  applications: MockApplication[] = [];
  /** A type's `schemas` are JSON text. */
  readonly eventTypes: (Fields & { name: string; schemas?: string })[] = [];
  /** Undefined on the open server, which also lacks the other hosted routes. */
  operationalWebhooks?: Fields[];
  /** May give another response to a read. `count` is how many there have been. */
  interfere: (path: string, count: number) => Exclude<Answer, number> | undefined = () => undefined;
  url = '';
  private reads = 0;

  addApplication(fields: Fields = {}): MockApplication {
    const application = {
      fields: { id: newId('app'), name: 'A customer', metadata: {}, ...LONG_AGO, ...fields },
      endpoints: [],
      destinations: [],
    };
    this.applications.push(application);
    return application;
  }

  addEndpoint(
    application: MockApplication,
    fields: Fields & { url: string },
    rest: Partial<MockEndpoint> = {},
  ): MockEndpoint {
    const endpoint = {
      fields: { id: newId('ep'), description: '', metadata: {}, disabled: false, ...LONG_AGO, ...fields },
      key: newSvixSecret(),
      headers: {},
      parts: {},
      ...rest,
    };
    application.endpoints.push(endpoint);
    return endpoint;
  }

  addEventType(name: string, fields: Fields & { schemas?: string } = {}): void {
    this.eventTypes.push({
      name,
      description: '',
      archived: false,
      deprecated: false,
      ...LONG_AGO,
      ...fields,
    });
  }

  readonly answer = async (response: ServerResponse, request: ReceivedRequest): Promise<unknown> => {
    const { pathname, searchParams } = new URL(request.path, this.url);
    const [kind, ...names] = pathname.replace('/api/v1/', '').split('/').map(decodeURIComponent);
    const token = request.headers.authorization?.replace('Bearer ', '');
    const send = (status: number, body: unknown) =>
      response
        .writeHead(status, { 'content-type': 'application/json' })
        .end(typeof body === 'string' ? body : JSON.stringify(body));

    if (token === this.publisherToken) return send(202, await this.publish(names[0], request.body));
    if (token !== this.readerToken) {
      return send(401, { code: 'authentication_failed', detail: `${token} is wrong` });
    }
    if (response.req.method !== 'GET') {
      this.rejectedWrites.push(`${response.req.method} ${pathname}`);
      return send(405, {});
    }
    const other = this.interfere(pathname, ++this.reads);
    if (other) return other(response, request);
    const body =
      kind === 'app'
        ? this.readApplications(names, searchParams)
        : this.readOthers(kind, names, searchParams);
    return body ? send(200, body) : send(404, { code: 'not_found', detail: 'Not found' });
  };

  private find(name?: string): MockApplication | undefined {
    return this.applications.find(({ fields }) => fields.id === name || fields.uid === name);
  }

  private readOthers(kind: string | undefined, names: string[], query: URLSearchParams): unknown {
    if (kind === 'operational-webhook') {
      return this.operationalWebhooks && pageOf(this.operationalWebhooks, query);
    }
    if (kind !== 'event-type' || names.length > 0) return undefined;
    const types = this.eventTypes.filter(
      ({ archived }) => !archived || query.get('include_archived') === 'true',
    );
    const { data, ...page } = pageOf(types, query, 'name');
    const items = data.map(({ schemas = 'null', ...type }) =>
      JSON.stringify(type).replace(
        '{',
        () => `{"schemas":${query.get('with_content') === 'true' ? schemas : 'null'},`,
      ),
    );
    return JSON.stringify(page).replace('{', () => `{"data":[${items.join()}],`);
  }

  private readApplications([name, list, id, part = '']: string[], query: URLSearchParams): unknown {
    if (name === undefined) {
      return pageOf(
        this.applications.map(({ fields }) => fields),
        query,
      );
    }
    const application = this.find(name);
    if (!application) return undefined;
    if (list === 'destination') return this.operationalWebhooks && pageOf(application.destinations, query);
    if (id === undefined) {
      return pageOf(
        application.endpoints.map(({ fields }) => fields),
        query,
      );
    }
    const endpoint = application.endpoints.find(({ fields }) => fields.id === id);
    if (!endpoint) return undefined;
    const headers = Object.entries(endpoint.headers);
    const parts: Record<string, unknown> = {
      secret: { key: endpoint.key },
      headers: {
        headers: Object.fromEntries(headers.filter(([header]) => !SENSITIVE.test(header))),
        sensitive: headers.map(([header]) => header).filter((header) => SENSITIVE.test(header)),
      },
      ...(this.operationalWebhooks && {
        transformation: { enabled: false },
        ca: { cert: null },
        ...endpoint.parts,
      }),
    };
    return parts[part];
  }

  /** Sends the message to each of the application's endpoints, once. */
  private async publish(name: string | undefined, request: Buffer): Promise<Fields> {
    const message = JSON.parse(request.toString()) as { payload: unknown };
    const [id, body, now] = [newId('msg'), JSON.stringify(message.payload), new Date()];
    for (const { fields, key, headers } of this.find(name)!.endpoints) {
      const signed = {
        'svix-id': id,
        'svix-timestamp': String(Math.floor(now.getTime() / 1000)),
        'svix-signature': new Webhook(key).sign(id, now, body),
      };
      await (await fetch(fields.url, { method: 'POST', body, headers: { ...headers, ...signed } })).text();
    }
    return { ...message, id, timestamp: now };
  }
}

function pageOf<Item extends Fields>(items: Item[], query: URLSearchParams, by = 'id') {
  const sorted = items.toSorted((one, other) => (String(one[by]) < String(other[by]) ? -1 : 1));
  const left = sorted.filter((item) => String(item[by]) > (query.get('iterator') ?? ''));
  const data = left.slice(0, Math.min(Number(query.get('limit')), LARGEST_PAGE));
  return { data, iterator: data.at(-1)?.[by] ?? null, done: data.length === left.length };
}

export async function startMockSvix(): Promise<MockSvix> {
  const svix = new MockSvix();
  svix.url = new URL((await startReceiver(svix.answer)).url).origin;
  return svix;
}
