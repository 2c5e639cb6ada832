import { isDeepStrictEqual } from 'node:util';
import { Injectable } from '@nestjs/common';
import {
  Settings,
  destinationType,
  isAmongBrokers,
  millisecondsOf,
  type DestinationFields,
  type Failure,
  type FailureCode,
} from '#core';
import type { ReadableSecrets } from '#pipeline';
import { Sender } from '#sender';
import type { Endpoint } from '#store';
import type { Caller } from '../access/caller.js';
import { Problem } from '../http/problem.js';
import type { WebhookChanges } from './webhook.schemas.js';

/** In place of the refusals that name a setting, which only the operator can change. */
const REFUSALS_FOR_TENANTS: Partial<Record<FailureCode, string>> = {
  'blocked.private_address': 'The address is not public. Use one that can be reached from the internet.',
  'blocked.plain_http': 'Plain HTTP is not allowed to this address. Use https://.',
};
const OWN_CLUSTER = "It is the sender's own Kafka cluster. Use a cluster of your own.";
const NEEDS_TLS = 'A connection without TLS is not allowed to this address.';

/** The checks on where a webhook's deliveries go, and on how they are batched and retried. */
@Injectable()
export class DeliveryRules {
  constructor(
    private readonly sender: Sender,
    private readonly settings: Settings,
  ) {}

  checkUrl(caller: Caller, field: string, url: string): void {
    const refusal = this.sender.refusalOf(url);
    if (refusal) throw refusedAddress(field, wordsFor(caller, refusal));
  }

  checkDestination(caller: Caller, fields: DestinationFields, before?: Endpoint): void {
    const { destinations, awsPrincipal } = this.settings;
    if (!destinations.includes(fields.type) && fields.type !== before?.destinationType) {
      const offered =
        destinations.length > 0 ? `must be one of ${destinations.join(', ')}` : 'is not offered; give a url';
      throw Problem.inField('destination.type', offered);
    }
    if ('role_arn' in fields && !awsPrincipal) {
      const message = 'cannot be used, since this service assumes no roles; give an access key';
      throw Problem.inField('destination.role_arn', message);
    }
    for (const { field, ...server } of destinationType(fields.type).serversOf(fields)) {
      if (isAmongBrokers(server, this.settings.kafkaBrokers)) {
        throw refusedAddress(`destination.${field}`, OWN_CLUSTER);
      }
      const refusal = this.sender.refusalOfServer(server);
      if (!refusal) continue;
      const message = refusal.code === 'blocked.plain_http' ? NEEDS_TLS : wordsFor(caller, refusal);
      throw refusedAddress(`destination.${field}`, message);
    }
    const tlsRefusal = 'ca' in fields && this.sender.refusalOfTls({ ca: fields.ca });
    if (tlsRefusal) throw Problem.inField('destination.ca', tlsRefusal.message);
  }

  /** Refuses settings that cannot go together, as the changes leave them. */
  checkCombination(changes: WebhookChanges, secrets: ReadableSecrets, before?: Endpoint): void {
    const { batch = before?.batch, format = before?.format, transform = before?.transform } = changes;
    const { destination, headers, tls, auth } = secrets;
    // One that cannot be decrypted is a destination all the same.
    const type = destination === undefined ? before?.destinationType : destination?.type;
    const [forUrls] = Object.entries({ batch, headers, tls, auth }).find(([, value]) => value) ?? [];
    if (type && forUrls) {
      throw Problem.inField(forUrls, 'is only for a url, so it must be null with a destination');
    }
    const { rate_limit: rateLimit = before?.rateLimit } = changes;
    if (rateLimit && type === 'pull') {
      throw Problem.inField('rate_limit', 'must be null with pulling, where the consumers set the pace');
    }
    if (!batch) return;
    const clash = [
      transform && "the endpoint's own transform",
      format?.body === 'data' && 'a format whose body is only the data',
      format?.type_header && 'a format that has a header for the type',
    ].find(Boolean);
    if (clash) throw Problem.inField('batch', `cannot go with ${clash}`);
  }

  /** A schedule that was within earlier limits may stay. */
  checkSchedule({ retry_schedule: schedule }: WebhookChanges, before?: Endpoint): void {
    if (!schedule || isDeepStrictEqual(schedule, before?.retrySchedule)) return;
    const { steps, shortestStep, total } = this.settings.retryLimits;
    const delays = schedule.map(millisecondsOf);
    const message = [
      delays.length > steps && `must have at most ${steps} steps`,
      Math.min(...delays) < millisecondsOf(shortestStep) && `must have no step under ${shortestStep}`,
      delays.reduce((sum, delay) => sum + delay, 0) > millisecondsOf(total) &&
        `must take at most ${total} in all`,
    ].find(Boolean);
    if (message) throw Problem.inField('retry_schedule', message);
  }
}

function wordsFor({ isBound }: Caller, { code, message }: Failure): string {
  return (isBound ? REFUSALS_FOR_TENANTS[code] : undefined) ?? message;
}

function refusedAddress(field: string, message: string): Problem {
  return new Problem(400, `${field} is refused. ${message}`, [{ field, message }]).because({
    code: 'invalid_fields',
  });
}
