import { hash } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { Metrics } from '#runtime';
import { Sender } from '#sender';
import { TokenServer, type TokenOrder } from './oauth/token-server.js';
import { TokenSource } from './oauth/token-source.js';

const MOST_BYTES = 64 * 1024 * 1024;
/** Roughly what a source takes without its token. */
const BYTES_PER_SOURCE = 2048;
/** A token is kept as a header, and in each spelling that could echo it. */
const COPIES_OF_TOKEN = 4;

interface Entry {
  /** Of the settings that it was made for. */
  digest: string;
  source: TokenSource;
}

/** Keeps each webhook's OAuth token, for as long as its settings stay the same and it is among the latest used. */
@Injectable()
export class OAuthTokens {
  private readonly entries = new LRUCache<string, Entry>({ maxSize: MOST_BYTES });

  constructor(
    private readonly sender: Sender,
    private readonly metrics: Metrics,
  ) {}

  /** Gives a function that finds the webhook's source. Call that for each attempt, since a source can be dropped. */
  finderFor(webhookId: string, order: TokenOrder): () => TokenSource {
    const settings = JSON.stringify(order);
    const digest = hash('sha256', settings);
    const size = BYTES_PER_SOURCE + settings.length;
    return () => {
      const known = this.entries.get(webhookId);
      return known?.digest === digest ? known.source : this.add(webhookId, order, digest, size);
    };
  }

  private add(webhookId: string, order: TokenOrder, digest: string, size: number): TokenSource {
    const server = new TokenServer(order, this.sender);
    const source: TokenSource = new TokenSource(async () => {
      const grant = await server.requestToken();
      this.metrics.tokenRequests.inc({ result: grant.failure ? 'failed' : 'granted' });
      if (!grant.failure && this.entries.peek(webhookId)?.source === source) {
        this.entries.set(
          webhookId,
          { digest, source },
          { size: size + COPIES_OF_TOKEN * grant.value.length },
        );
      }
      return grant;
    });
    this.entries.set(webhookId, { digest, source }, { size });
    return source;
  }
}
