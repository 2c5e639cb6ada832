// A customer's consumer. It has a thread of its own, since `libs/bus` changes kafkajs in the main one.
import { parentPort, workerData } from 'node:worker_threads';
import { Kafka, logLevel } from 'kafkajs';

export interface TopicsToRead {
  brokers: string[];
  topics: string[];
}

export interface ReadRecord {
  topic: string;
  key: string | undefined;
  headers: Record<string, string>;
  text: string;
}

const { brokers, topics } = workerData as TopicsToRead;
const consumer = new Kafka({ brokers, logLevel: logLevel.NOTHING }).consumer({
  groupId: 'customer',
  maxWaitTimeInMs: 100,
});
await consumer.connect();
await consumer.subscribe({ topics, fromBeginning: true });
await consumer.run({
  eachMessage: ({ topic, message: { key, headers = {}, value } }) => {
    const record: ReadRecord = {
      topic,
      key: key?.toString(),
      headers: Object.fromEntries(Object.entries(headers).map(([name, bytes]) => [name, String(bytes)])),
      text: String(value),
    };
    parentPort?.postMessage(record);
    return Promise.resolve();
  },
});
