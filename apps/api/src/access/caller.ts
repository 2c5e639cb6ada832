import type { IncomingHttpHeaders } from 'node:http';
import { createParamDecorator } from '@nestjs/common';
import type { FastifyReply, FastifyRequest } from 'fastify';
import type { KeyRole, Sight } from '#store';
import { Preconditions } from '../http/etags.js';
import { Problem } from '../http/problem.js';

export interface Key {
  id: string;
  name: string;
  role: KeyRole;
  tenant: string | null;
  /** Only of a pull key. */
  webhookId?: string | null;
  /** The person, if it is known who calls. */
  user?: string | null;
  isReadOnly?: boolean;
  expiresAt: Date | null;
}

export function hasExpired({ expiresAt }: Pick<Key, 'expiresAt'>): boolean {
  return expiresAt !== null && expiresAt.getTime() <= Date.now();
}

/** Who makes one request. Every lookup goes through `scope`, so that no tenant reaches another's things. */
export class Caller {
  /** The tenant that the request has turned out to be about, for the audit log. */
  subject: string | undefined;
  /** The event that the request has made, if its response does not name it `event_id`. Erasing it erases a kept answer. */
  madeEventId: string | undefined;
  /** What the request has acted on, for the audit log, if neither its path nor its response has that id. */
  target: string | undefined;
  /** Gives up the call's turn while it waits for something other than Postgres. Not for use in a transaction. */
  outOfTurn = <Result>(work: () => Promise<Result>): Promise<Result> => work();

  constructor(
    readonly key: Key,
    readonly preconditions = new Preconditions({}),
  ) {
    this.subject = key.tenant ?? undefined;
  }

  get isBound(): boolean {
    return this.key.tenant !== null;
  }

  /** Give it to every lookup of events, deliveries or types, so that no tenant learns of internal ones. */
  get sight(): Sight {
    return { publicOnly: this.isBound };
  }

  /** The tenant to look within: the one asked for, or the key's own. Undefined means all of them. */
  scope(asked: string): string;
  scope(asked?: string): string | undefined;
  scope(asked?: string): string | undefined {
    const own = this.key.tenant;
    if (own !== null && asked !== undefined && asked !== own) {
      throw new Problem(404, 'there is no such tenant');
    }
    this.subject = asked ?? this.subject;
    return own ?? asked;
  }

  /** `scope`, as part of a TypeORM `where`. */
  where(asked?: string): { tenant?: string } {
    const tenant = this.scope(asked);
    return tenant === undefined ? {} : { tenant };
  }
}

/** The API key that a request gives. */
export function bearerOf({ authorization = '' }: IncomingHttpHeaders): string {
  const secret = /^Bearer +(.+)$/i.exec(authorization)?.[1];
  if (secret === undefined) throw new Problem(401, 'send the header Authorization: Bearer <key>');
  return secret;
}

export type CalledRequest = FastifyRequest & { caller: Caller };

export const Who = createParamDecorator(
  (_: unknown, context) => context.switchToHttp().getRequest<CalledRequest>().caller,
);

/** Calls `onEnded` once the whole answer has been written, or the caller has left. */
export function onceEnded({ raw: response, request: { socket } }: FastifyReply, onEnded: () => void): void {
  if (socket.destroyed) return onEnded();
  const end = (): void => {
    response.off('close', end);
    socket.off('close', end);
    onEnded();
  };
  response.on('close', end);
  // A response that waits behind others on its connection never hears that the connection has closed.
  socket.setMaxListeners(0).on('close', end);
}

/** Aborts once the whole answer has been written, or the caller has left. */
export function endSignalOf(reply: FastifyReply): AbortSignal {
  const ended = new AbortController();
  onceEnded(reply, () => ended.abort());
  return ended.signal;
}
