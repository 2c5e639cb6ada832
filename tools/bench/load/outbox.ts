import { Kafka, logLevel } from 'kafkajs';
import pg from 'pg';
import { KafkaPublisher } from '../../../libs/sdk/src/publishing/kafka.js';
import { CREATE_OUTBOX_SQL, Outbox, OutboxRelay } from '../../../libs/sdk/src/publishing/outbox/index.js';
import type { Service } from '../job.js';
import type { BenchEvent } from './events.js';

const TRANSACTIONS_AT_ONCE = 16;

interface Publishing {
  eventsPerCall: number;
  callsAtOnce: number;
  publish(events: BenchEvent[]): Promise<void>;
}

/** Publishes as a service would: a transaction for each event, and a relay to Kafka. */
export async function throughOutbox({ brokers, sourceTopic, environment }: Service): Promise<Publishing> {
  // One more connection, so that the relay never waits for one.
  const database = new pg.Pool({ connectionString: environment.DATABASE_URL, max: TRANSACTIONS_AT_ONCE + 1 });
  await database.query(CREATE_OUTBOX_SQL);
  const kafka = new Kafka({ brokers, logLevel: logLevel.ERROR });
  new OutboxRelay({ database, publisher: new KafkaPublisher({ kafka, topic: sourceTopic }) }).start();
  const outbox = new Outbox();
  return {
    eventsPerCall: 1,
    callsAtOnce: TRANSACTIONS_AT_ONCE,
    async publish(events) {
      const connection = await database.connect();
      try {
        await connection.query('BEGIN');
        await outbox.publishAll(connection, events);
        await connection.query('COMMIT');
      } finally {
        connection.release();
      }
    },
  };
}
