// Makes queues, buses and buckets in moto, and reads what has arrived in them.
import { randomUUID } from 'node:crypto';
import {
  CreateEventBusCommand,
  EventBridgeClient,
  PutRuleCommand,
  PutTargetsCommand,
} from '@aws-sdk/client-eventbridge';
import {
  CreateBucketCommand,
  GetObjectCommand,
  PutBucketVersioningCommand,
  S3Client,
} from '@aws-sdk/client-s3';
import {
  CreateQueueCommand,
  DeleteMessageBatchCommand,
  ReceiveMessageCommand,
  SQSClient,
} from '@aws-sdk/client-sqs';
import type { Received } from '../../destinations/contract.js';

export const REGION = 'us-east-1';
export const ACCOUNT = '123456789012';

interface Queue {
  arn: string;
  url: string;
  /** All that has arrived so far. It takes them off the queue. */
  received(): Promise<Received[]>;
}

/** What a rule's target gets. */
interface BusEvent {
  source: string;
  'detail-type': string;
  detail: { headers: Record<string, string>; body: string; payload: unknown };
}

export class Account {
  private readonly sqs: SQSClient;
  private readonly events: EventBridgeClient;
  private readonly s3: S3Client;

  constructor(readonly url: string) {
    const credentials = { accessKeyId: 'test', secretAccessKey: 'test' };
    const config = { endpoint: url, region: REGION, credentials, defaultsMode: 'standard' } as const;
    this.sqs = new SQSClient(config);
    this.events = new EventBridgeClient(config);
    this.s3 = new S3Client({ ...config, forcePathStyle: true });
  }

  async createQueue(attributes: Record<string, string> = {}): Promise<Queue> {
    const name = `${randomUUID()}${attributes.FifoQueue ? '.fifo' : ''}`;
    await this.sqs.send(new CreateQueueCommand({ QueueName: name, Attributes: attributes }));
    const url = `${this.url}/${ACCOUNT}/${name}`;
    const all: Received[] = [];
    const received = async () => {
      for (let more; (more = await this.take(url)).length > 0;) all.push(...more);
      return [...all];
    };
    return { arn: `arn:aws:sqs:${REGION}:${ACCOUNT}:${name}`, url, received };
  }

  /** A bus with one rule, whose target is a queue. */
  async createBus(pattern: object, name: string = randomUUID()) {
    const queue = await this.createQueue();
    await this.events.send(new CreateEventBusCommand({ Name: name }));
    await this.events.send(
      new PutRuleCommand({ EventBusName: name, Name: 'rule', EventPattern: JSON.stringify(pattern) }),
    );
    await this.events.send(
      new PutTargetsCommand({ EventBusName: name, Rule: 'rule', Targets: [{ Id: 'queue', Arn: queue.arn }] }),
    );
    return {
      name,
      matched: async () => (await queue.received()).map(({ body }) => JSON.parse(body) as BusEvent),
    };
  }

  /** It keeps versions, so that an object that is written again shows twice. */
  async createBucket(): Promise<string> {
    const name = randomUUID();
    await this.s3.send(new CreateBucketCommand({ Bucket: name }));
    await this.s3.send(
      new PutBucketVersioningCommand({ Bucket: name, VersioningConfiguration: { Status: 'Enabled' } }),
    );
    return name;
  }

  async readObject(bucket: string, key: string, version?: string): Promise<Received> {
    const { Body: body, Metadata: attributes = {} } = await this.s3.send(
      new GetObjectCommand({ Bucket: bucket, Key: key, VersionId: version }),
    );
    return { id: attributes['webhook-id']!, body: await body!.transformToString(), attributes };
  }

  private async take(url: string): Promise<Received[]> {
    const { Messages: messages = [] } = await this.sqs.send(
      new ReceiveMessageCommand({
        QueueUrl: url,
        MaxNumberOfMessages: 10,
        MessageAttributeNames: ['All'],
        MessageSystemAttributeNames: ['All'],
      }),
    );
    const entries = messages.map(({ ReceiptHandle }, n) => ({ Id: String(n), ReceiptHandle }));
    if (entries.length > 0) {
      await this.sqs.send(new DeleteMessageBatchCommand({ QueueUrl: url, Entries: entries }));
    }
    return messages.map(({ Body: body, MessageAttributes: given = {}, Attributes: system }) => {
      const attributes = Object.fromEntries(
        Object.entries(given).map(([name, value]) => [name, value.StringValue!]),
      );
      return { id: attributes['webhook-id']!, body: body!, attributes, key: system?.MessageGroupId };
    });
  }
}
