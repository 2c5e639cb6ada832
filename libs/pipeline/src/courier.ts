import { Injectable } from '@nestjs/common';
import {
  DEFAULT_FORMAT,
  Settings,
  echoesOf,
  headOf,
  isStaged,
  isSuccess,
  isTestId,
  isUnsettled,
  keptResponseHeaders,
  maskCustom,
  maskExcerpt,
  shapeBody,
  signedHeaders,
  signingKeysOf,
  type Answer,
  type BodyShape,
  type Header,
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
  /** What to mask in an answer. */
  echoes: string[];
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
    message: Message & { trace: string | null },
    shape: BodyShape,
  ): Promise<AttemptReport> {
    const { url } = endpoint;
    const startedAt = Date.now();
    const started = performance.now();
    const kit = this.kitOf(endpoint);
    if (!kit) return { url, startedAt, durationMs: 0, answer: UNSIGNABLE };

    const { headers, body } = sign(endpoint, kit, message, shape, startedAt);
    const span = this.tracing.startAttempt?.(message.trace, {
      'hookline.tenant': endpoint.tenant,
      'hookline.webhook_id': endpoint.id,
      'hookline.event_id': message.id,
      'server.address': new URL(url).hostname,
    });
    if (kit.headers ?? span) Object.assign(headers, kit.headers, span?.headers);

    const timeoutMs = this.timeoutOf(endpoint);
    const received = await this.sender.send({ url, headers, body, timeoutMs, tls: kit.tls ?? undefined });
    const answer = maskExcerpt(received, kit.echoes);
    span?.end(answer);
    const durationMs = Math.round(performance.now() - started);
    // A success's request is rebuilt when asked for. Just after a change it could not be, so it is kept too.
    if (isSuccess(answer) && !isTestId(message.id) && !isUnsettled(endpoint, startedAt)) {
      return { url, startedAt, durationMs, answer };
    }
    const exchange = {
      request: maskCustom(headers, kit.headers),
      response: keptResponseHeaders(answer, kit.headers, kit.echoes),
    };
    return { url, startedAt, durationMs, answer, exchange };
  }

  /** The headers of an attempt made at `time`, with custom values masked. Undefined if it cannot be signed. */
  headersAt(endpoint: Endpoint, message: Message, shape: BodyShape, time: number): Header[] | undefined {
    const kit = this.kitOf(endpoint);
    if (!kit) return undefined;
    return maskCustom({ ...sign(endpoint, kit, message, shape, time).headers, ...kit.headers }, kit.headers);
  }

  private kitOf(endpoint: Endpoint): Kit | undefined {
    const known = this.kits.get(endpoint);
    if (known) return known;
    const secrets = this.vault.open(endpoint);
    if (!secrets) return undefined;
    const { secret, nextSecret, headers, tls } = secrets;
    const common = {
      format: endpoint.format ?? DEFAULT_FORMAT,
      userAgent: this.settings.userAgent,
      hasOwnAccept: Object.keys(headers ?? {}).some((name) => name.toLowerCase() === 'accept'),
    };
    const latest = { ...common, keys: signingKeysOf(nextSecret ?? secret) };
    const kit = {
      headers,
      tls,
      latest,
      echoes: echoesOf(headers),
      both: { ...common, keys: signingKeysOf(secret), nextKeys: latest.keys },
    };
    this.kits.set(endpoint, kit);
    return kit;
  }
}

function sign(
  endpoint: Endpoint,
  kit: Kit,
  { id, body: stored }: Message,
  shape: BodyShape,
  time: number,
): { headers: Record<string, string>; body: Buffer } {
  const body = shapeBody(stored, shape);
  const headers = signedHeaders({ id, body }, isStaged(endpoint, time) ? kit.both : kit.latest, time);
  if (endpoint.format?.type_header) headers[endpoint.format.type_header] = headOf(stored).type;
  return { headers, body };
}
