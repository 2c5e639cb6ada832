import { hash } from 'node:crypto';
import { SQSClient, SendMessageBatchCommand } from '@aws-sdk/client-sqs';
import { DELIVERED, SQS_LIMITS, sqsTarget, type SendResult, type SqsFields } from '#core';
import { failureOf, type AwsService } from '../aws/aws-failures.js';
import { publishInBatches, type BatchApi } from '../aws/batches.js';
import { clientConfig } from '../aws/client-config.js';
import { failed, type Connect } from '../services/service-client.js';
import { entryOf, type SqsEntry } from './sqs-entry.js';

const SQS: AwsService = {
  title: 'SQS',
  errors: {
    'service.not_found': ['QueueDoesNotExist', 'NonExistentQueue', 'InvalidAddress'],
    'service.too_large': ['BatchRequestTooLong'],
    'service.refused': ['InvalidMessageContents', 'InvalidParameterValue'],
  },
};

export const connect: Connect<SqsFields> = (fields, context) => {
  const { queue_url: queueUrl } = fields;
  // The SDK would fail a whole batch for one wrong digest, so `send` checks each.
  const client = new SQSClient({ ...clientConfig(fields, sqsTarget(fields), context), md5: false });

  async function send(entries: SqsEntry[], abortSignal: AbortSignal): Promise<(SendResult | undefined)[]> {
    const numbered = entries.map((entry, index) => ({ ...entry, Id: String(index) }));
    const command = new SendMessageBatchCommand({ QueueUrl: queueUrl, Entries: numbered });
    const { Successful: taken, Failed: errors } = await client.send(command, { abortSignal });
    return numbered.map(({ Id: id, MessageBody: body }) => {
      const error = entryFor(id, errors);
      if (error) {
        const status = error.SenderFault ? 400 : 500;
        return failed(failureOf(SQS, { name: error.Code, message: error.Message, status }));
      }
      return entryFor(id, taken)?.MD5OfMessageBody === hash('md5', body) ? DELIVERED : undefined;
    });
  }

  const api: BatchApi<SqsEntry> = {
    service: SQS,
    limits: SQS_LIMITS,
    entryOf: (message) => entryOf(message, { isFifo: queueUrl.endsWith('.fifo') }),
    send,
  };
  return {
    publish: (messages, signal) => publishInBatches(api, messages, signal),
    // Its connections are the sender's.
    close: () => Promise.resolve(),
  };
};

/** The SDK passes on whatever JSON a server gives, so this may be no list. */
function entryFor<Entry extends { Id?: string }>(
  id: string,
  entries?: (Entry | null)[],
): Entry | null | undefined {
  return Array.isArray(entries) ? entries.find((entry) => entry?.Id === id) : undefined;
}
