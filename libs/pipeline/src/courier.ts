import { Injectable } from '@nestjs/common';
import {
  DEFAULT_FORMAT,
  Settings,
  headOf,
  isStaged,
  shapeBody,
  signedHeaders,
  signingKeysOf,
  type Answer,
  type BodyShape,
  type Message,
  type Signer,
} from '#core';
import { Tracing } from '#runtime';
import { Sender } from '#sender';
import type { AttemptReport, Endpoint } from '#store';
import { Vault, type Secrets } from './vault.js';

const UNSIGNABLE: Answer = {
  status: null,
  failure: 'blocked',
  error: "The endpoint's stored secret could not be decrypted, so the request could not be signed.",
  retryAfter: null,
  excerpt: null,
  truncated: false,
};

/** What every request to an endpoint needs, made once. */
interface Kit extends Pick<Secrets, 'headers' | 'tls'> {
  /** While a secret is staged. */
  both: Signer;
  latest: Signer;
}

/** Makes one signed attempt. A failure is a result, never an error. */
@Injectable()
export class Courier {
  private readonly kits = new WeakMap<Endpoint, Kit>();

  constructor(
    private readonly sender: Sender,
    private readonly vault: Vault,
    private readonly tracing: Tracing,
    private readonly settings: Settings,
  ) {}

  timeoutOf({ timeoutMs }: Endpoint): number {
    return timeoutMs ?? this.settings.timeoutMs;
  }

  async attempt(
    endpoint: Endpoint,
    { id, body: stored, trace }: Message & { trace: string | null },
    shape: BodyShape,
  ): Promise<AttemptReport> {
    const { url, format } = endpoint;
    const startedAt = Date.now();
    const started = performance.now();
    const kit = this.kitOf(endpoint);
    if (!kit) return { url, startedAt, durationMs: 0, answer: UNSIGNABLE };

    const body = shapeBody(stored, shape);
    const headers = signedHeaders(
      { id, body },
      isStaged(endpoint, startedAt) ? kit.both : kit.latest,
      startedAt,
    );
    if (format?.type_header) headers[format.type_header] = headOf(stored).type;
    const span = this.tracing.startAttempt?.(trace, {
      'hookline.tenant': endpoint.tenant,
      'hookline.webhook_id': endpoint.id,
      'hookline.event_id': id,
      'server.address': new URL(url).hostname,
    });
    if (kit.headers ?? span) Object.assign(headers, kit.headers, span?.headers);

    const timeoutMs = this.timeoutOf(endpoint);
    const answer = await this.sender.send({ url, headers, body, timeoutMs, tls: kit.tls ?? undefined });
    span?.end(answer);
    return { url, startedAt, durationMs: Math.round(performance.now() - started), answer };
  }

  private kitOf(endpoint: Endpoint): Kit | undefined {
    const known = this.kits.get(endpoint);
    if (known) return known;
    const secrets = this.vault.open(endpoint);
    if (!secrets) return undefined;
    const { secret, nextSecret, headers, tls } = secrets;
    const common = { format: endpoint.format ?? DEFAULT_FORMAT, userAgent: this.settings.userAgent };
    const latest = { ...common, keys: signingKeysOf(nextSecret ?? secret) };
    const kit = {
      headers,
      tls,
      latest,
      both: { ...common, keys: signingKeysOf(secret), nextKeys: latest.keys },
    };
    this.kits.set(endpoint, kit);
    return kit;
  }
}
