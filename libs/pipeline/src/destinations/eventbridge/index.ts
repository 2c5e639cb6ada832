import { DescribeEventBusCommand, EventBridgeClient, PutEventsCommand } from '@aws-sdk/client-eventbridge';
import { LRUCache } from 'lru-cache';
import {
  DELIVERED,
  EVENTBRIDGE_LIMITS,
  MINUTE,
  eventBridgeTarget,
  type EventBridgeFields,
  type SendResult,
} from '#core';
import { KnownFailure, failureOf, unconfirmed, type AwsService } from '../aws/aws-failures.js';
import { publishInBatches, type BatchApi } from '../aws/batches.js';
import { clientConfig } from '../aws/client-config.js';
import { failed, type Connect } from '../services/service-client.js';
import { entryOf, type EventBridgeEntry } from './eventbridge-entry.js';

const EVENTBRIDGE: AwsService = {
  title: 'EventBridge',
  errors: {
    'service.denied': ['NotAuthorizedForSource', 'NotAuthorizedForDetailType'],
    'service.not_found': ['ResourceNotFound'],
    'service.refused': ['InvalidArgument', 'MalformedDetail', 'Validation'],
  },
};

/** A bus can be deleted only once it has no rules, so none misses an event in this time. */
const BUS_CHECKED_FOR_MS = MINUTE;

export const connect: Connect<EventBridgeFields> = (fields, context) => {
  const client = new EventBridgeClient(clientConfig(fields, eventBridgeTarget(fields), context));
  // PutEvents confirms and drops the events for a bus that does not exist.
  const knownBuses = new LRUCache<string, string>({
    max: 1,
    ttl: BUS_CHECKED_FOR_MS,
    fetchMethod: async (name) => {
      const { Arn: arn } = await client.send(new DescribeEventBusCommand({ Name: name }));
      if (!arn) throw new KnownFailure(unconfirmed(EVENTBRIDGE));
      return arn;
    },
  });

  async function send(
    entries: EventBridgeEntry[],
    abortSignal: AbortSignal,
  ): Promise<(SendResult | undefined)[]> {
    await knownBuses.fetch(fields.event_bus);
    const { Entries: results } = await client.send(new PutEventsCommand({ Entries: entries }), {
      abortSignal,
    });
    // Results are matched to entries by position alone.
    if (results?.length !== entries.length) return [];
    return entries.map((_, index) => {
      const { ErrorCode: name, ErrorMessage: message, EventId: id } = results[index] ?? {};
      if (name) return failed(failureOf(EVENTBRIDGE, { name, message }));
      return id ? DELIVERED : undefined;
    });
  }

  const api: BatchApi<EventBridgeEntry> = {
    service: EVENTBRIDGE,
    limits: EVENTBRIDGE_LIMITS,
    entryOf: (message) => entryOf(message, fields),
    send,
  };
  return {
    publish: (messages, signal) => publishInBatches(api, messages, signal),
    // Its connections are the sender's.
    close: () => Promise.resolve(),
  };
};
