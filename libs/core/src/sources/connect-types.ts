// The logical types of Kafka Connect and Debezium whose raw form a receiver could not read without the schema.
import { dateJson, timeJson, timeOfDayJson } from './json-values.js';

/** Bytes that hold the digits. The schema gives the scale. */
export const CONNECT_DECIMAL = 'org.apache.kafka.connect.data.Decimal';

/** A struct of `scale` and `value`, which holds the digits. */
export const VARIABLE_SCALE_DECIMAL = 'io.debezium.data.VariableScaleDecimal';

/** The JSON for each type that is a count of days, or of parts of a second. Both projects count in UTC. */
export const CONNECT_COUNTS = new Map<string, (count: number | bigint) => string>([
  ['org.apache.kafka.connect.data.Date', dateJson],
  ['org.apache.kafka.connect.data.Time', (count) => timeOfDayJson(count, 3)],
  ['org.apache.kafka.connect.data.Timestamp', (count) => timeJson(count, 3)],
  ['io.debezium.time.Date', dateJson],
  ['io.debezium.time.Time', (count) => timeOfDayJson(count, 3)],
  ['io.debezium.time.MicroTime', (count) => timeOfDayJson(count, 6)],
  ['io.debezium.time.NanoTime', (count) => timeOfDayJson(count, 9)],
  ['io.debezium.time.Timestamp', (count) => timeJson(count, 3)],
  ['io.debezium.time.MicroTimestamp', (count) => timeJson(count, 6)],
  ['io.debezium.time.NanoTimestamp', (count) => timeJson(count, 9)],
]);
