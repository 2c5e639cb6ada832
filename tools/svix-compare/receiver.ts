import type { IncomingHttpHeaders, IncomingMessage } from 'node:http';
import { Receiver, type Answer } from '../rig/receiver.js';

export interface Received {
  path: string;
  headers: IncomingHttpHeaders;
  body: string;
}

/** Plays the endpoints of both servers. A request's `svix-id` tells whose it is. */
export class RecordingReceiver extends Receiver {
  /** The paths that respond with 500. */
  readonly failing = new Set<string>();
  private readonly requests: Received[] = [];

  requestsFor(messageId: string, path: string): Received[] {
    return this.requests.filter(
      (request) => request.path === path && request.headers['svix-id'] === messageId,
    );
  }

  protected answer({ url: path = '', headers }: IncomingMessage, body: Buffer): Answer {
    this.requests.push({ path, headers, body: body.toString() });
    const [status, text] = this.failing.has(path) ? [500, 'out of order'] : [200, 'thanks'];
    return { status, body: [Buffer.from(text)] };
  }
}
