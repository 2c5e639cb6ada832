import { isUtf8 } from 'node:buffer';
import { hash, randomUUID } from 'node:crypto';
import type { SendMessageBatchRequestEntry } from '@aws-sdk/client-sqs';
import type { Failure } from '#core';
import { bytesOf, type Sized } from '../aws/batches.js';
import type { ServiceMessage } from '../services/service-client.js';

export type SqsEntry = Omit<SendMessageBatchRequestEntry, 'Id'> & { MessageBody: string };

/** SQS takes only the characters of XML. */
const FORBIDDEN = /[^\t\n\r\x20-\uD7FF\uE000-\uFFFD\u{10000}-\u{10FFFF}]/u;
const GROUP_ID = /^[!-~]{1,128}$/;
const DATA_TYPE = 'String';

export function entryOf(message: ServiceMessage, { isFifo }: { isFifo: boolean }): Sized<SqsEntry> | Failure {
  const { body } = message;
  const text = body.toString();
  const fault = isUtf8(body) ? forbiddenIn(text) : 'bytes that are not UTF-8';
  if (fault) {
    return { code: 'service.refused', message: `The body holds ${fault}, which SQS does not allow.` };
  }

  const attributes = Object.entries(message.attributes);
  const entry: SqsEntry = {
    MessageBody: text,
    MessageAttributes: Object.fromEntries(
      attributes.map(([name, value]) => [name, { DataType: DATA_TYPE, StringValue: value }]),
    ),
    // SQS confirms and drops a message whose deduplication id it has seen, so with the event's id no replay would arrive.
    ...(isFifo && { MessageGroupId: groupOf(message), MessageDeduplicationId: randomUUID() }),
  };
  return { entry, bytes: body.length + bytesOf(attributes.flatMap((pair) => [...pair, DATA_TYPE])) };
}

function forbiddenIn(text: string): string | undefined {
  const code = FORBIDDEN.exec(text)?.[0].charCodeAt(0);
  return code === undefined
    ? undefined
    : `the character U+${code.toString(16).toUpperCase().padStart(4, '0')}`;
}

/** Events with no key are in no order, so each has a group of its own. */
function groupOf({ id, key }: ServiceMessage): string {
  if (!key?.length) return hash('sha256', id);
  const text = key.toString('latin1');
  return GROUP_ID.test(text) ? text : hash('sha256', key);
}
