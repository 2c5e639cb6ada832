import { createRequire } from 'node:module';
import type * as KafkaJS from 'kafkajs';
import { lz4, snappy } from './codecs.js';
import {
  refreshLeadersOnFailure,
  skipStartLookups,
  tolerateLeaderlessPartitions,
} from './partition-errors.js';
import { mendReauthentication } from './reauthentication.js';
import { addCreateTopicsVersion4, replaceBatchCodec, replaceFetch, stopIdleTimers } from './repairs.js';

replaceBatchCodec();
tolerateLeaderlessPartitions();
addCreateTopicsVersion4();
skipStartLookups();
refreshLeadersOnFailure();
stopIdleTimers();
replaceFetch();
mendReauthentication();

/** kafkajs with the repairs applied. Import only types from the package itself, or it loads before they are. */
export const kafkajs = createRequire(import.meta.url)('kafkajs') as typeof KafkaJS;
// For records in the formats from before Kafka 0.11, which it still reads itself.
Object.assign(kafkajs.CompressionCodecs, {
  2: () => snappy,
  3: () => ({ decompress: lz4().decompressFrame }),
});
