import { DEFAULT_FORMAT, SECOND, VERSION, signedHeaders, signingKeysOf, type Signer } from '#core';
import type { FedEvent } from '#sdk';
import { Sender } from '#sender';
import type { Answer } from '../events/describe-delivery.js';
import { UsageError } from '../client/exit-code.js';

const TIMEOUT_MS = 30 * SECOND;

/** A developer's server, which is sent to with the client and the signatures that Hookline itself uses. */
export class LocalServer {
  // The address is the user's own choice, on their own machine, so no network is ruled out.
  private readonly sender = new Sender({
    allowNetworks: ['0.0.0.0/0', '::/0'],
    allowHttp: true,
    dnsServers: [],
    proxyUrl: undefined,
    caFile: undefined,
  });
  private readonly signer: Signer;

  constructor(
    readonly url: string,
    secret: string,
  ) {
    if (this.sender.refusalOf(url) !== undefined) {
      throw new UsageError('--forward takes a URL such as http://localhost:8080/hooks, with no user name.');
    }
    this.signer = { keys: signingKeysOf(secret), format: DEFAULT_FORMAT, userAgent: `Hookline/${VERSION}` };
  }

  async post({ id, payload }: FedEvent): Promise<Answer> {
    const body = Buffer.from(payload);
    const startedAt = Date.now();
    const headers = signedHeaders({ id, body }, this.signer, startedAt);
    const { status, failure, excerpt } = await this.sender.send({
      url: this.url,
      headers,
      body,
      timeoutMs: TIMEOUT_MS,
    });
    return {
      response_status: status,
      duration_ms: Date.now() - startedAt,
      error: failure?.message ?? null,
      response_excerpt: excerpt?.toString() ?? null,
    };
  }

  /** A request in flight ends at once, with no answer. */
  close(): Promise<void> {
    return this.sender.close();
  }
}
