import { z } from 'zod';
import { CallFailure } from './retrier.js';
import type { SvixReader } from './svix-api.js';

const strings = z.record(z.string(), z.string());
const named = z.object({ id: z.string().min(1) });

const application = named.extend({
  uid: z.string().nullish(),
  name: z.string(),
  metadata: strings.nullish(),
  throttleRate: z.number().nullish(),
  rateLimit: z.number().nullish(),
});
export type Application = z.infer<typeof application>;

/** Hookline reads the other fields, and rejects by name any that it does not know. */
const listedEndpoint = z.looseObject({
  ...named.shape,
  url: z.string(),
  createdAt: z.string(),
  updatedAt: z.string(),
});
export type ListedEndpoint = z.infer<typeof listedEndpoint>;

const eventType = z.object({
  name: z.string(),
  description: z.string(),
  archived: z.boolean().default(false),
  deprecated: z.boolean().default(false),
  schemas: z.record(z.string(), z.unknown()).nullish(),
  groupName: z.string().nullish(),
  featureFlag: z.string().nullish(),
  featureFlags: z.array(z.string()).nullish(),
});
export type EventType = z.infer<typeof eventType>;

const secret = z.object({ key: z.string().min(1) });
const headers = z.object({ headers: strings, sensitive: z.array(z.string()) });
const transformation = z.object({ code: z.string().nullish(), enabled: z.boolean().default(false) });
const authority = z.object({ cert: z.string().nullish() });
const schedule = z.object({ retrySchedule: z.unknown().optional() });

export interface Endpoint extends z.infer<typeof headers> {
  listed: ListedEndpoint;
  /** A secret, or the public half of an Ed25519 key. */
  key: string;
  transformation?: z.infer<typeof transformation>;
  hasOauth: boolean;
  hasClientCertificate: boolean;
  ca?: string | null;
}

/** What an import reads of Svix. It has no way to write. */
export class SvixSource {
  /** The hosted features that Svix would not show to this token. */
  readonly forbidden = new Set<string>();
  private isHosted = true;

  constructor(private readonly api: SvixReader) {}

  applications(): AsyncGenerator<Application, void> {
    return this.api.list('app', application);
  }

  eventTypes(): AsyncGenerator<EventType, void> {
    return this.api.list('event-type', eventType, { include_archived: 'true', with_content: 'true' });
  }

  /** Only the hosted service has this list. Without it, its other features are not asked about. */
  async operationalWebhooks(): Promise<string[]> {
    const ids = await this.ifHosted('operational webhooks', () => this.idsIn('operational-webhook/endpoint'));
    this.isHosted = ids !== undefined || this.forbidden.size > 0;
    return ids ?? [];
  }

  /** FIFO and polling endpoints, queues and buckets. */
  async destinationsOf(app: string): Promise<string[]> {
    return (await this.ifHosted('destinations', () => this.idsIn(`${pathOf(app)}/destination`))) ?? [];
  }

  async hasOwnSchedule(type: string): Promise<boolean> {
    const path = `event-type/${encodeURIComponent(type)}/retry-schedule`;
    return Boolean(
      (await this.ifHosted('retry schedules', () => this.api.get(path, schedule)))?.retrySchedule,
    );
  }

  endpointsOf(app: string): AsyncGenerator<ListedEndpoint, void> {
    return this.api.list(`${pathOf(app)}/endpoint`, listedEndpoint);
  }

  /** Undefined if it has been deleted since it was listed. */
  async endpoint(app: string, listed: ListedEndpoint): Promise<Endpoint | undefined> {
    const path = `${pathOf(app)}/endpoint/${encodeURIComponent(listed.id)}`;
    const script = await this.ifOffered('transformations', () =>
      this.api.get(`${path}/transformation`, transformation),
    );
    const oauth = await this.ifHosted('OAuth settings', () => this.api.get(`${path}/oauth`, z.object({})));
    const mtls = await this.ifHosted('client certificates', () => this.api.get(`${path}/mtls`, z.object({})));
    const ca = await this.ifHosted('certificate authorities', () => this.api.get(`${path}/ca`, authority));
    // These two come last, which shows that a 404 above meant a missing feature and not a missing endpoint.
    const sent = await this.api.get(`${path}/headers`, headers);
    const signing = await this.api.get(`${path}/secret`, secret);
    if (!sent || !signing) return undefined;
    return {
      listed,
      ...sent,
      ...signing,
      transformation: script,
      hasOauth: oauth !== undefined,
      hasClientCertificate: mtls !== undefined,
      ca: ca?.cert,
    };
  }

  private async idsIn(path: string): Promise<string[]> {
    const ids: string[] = [];
    for await (const { id } of this.api.list(path, named)) ids.push(id);
    return ids;
  }

  private async ifHosted<Item>(feature: string, read: () => Promise<Item>): Promise<Item | undefined> {
    return this.isHosted ? this.ifOffered(feature, read) : undefined;
  }

  private async ifOffered<Item>(feature: string, read: () => Promise<Item>): Promise<Item | undefined> {
    try {
      return await read();
    } catch (error) {
      if (!(error instanceof CallFailure) || ![403, 404, 501].includes(error.status)) throw error;
      if (error.status === 403) this.forbidden.add(feature);
      return undefined;
    }
  }
}

function pathOf(app: string): string {
  return `app/${encodeURIComponent(app)}`;
}
