export { createDatabase, type TemporaryDatabase } from './create-database.js';
export { type KafkaOptions, type LocalKafka, startKafka } from './kafka.js';
export { kafkaTool } from './kafka-tool.js';
export { type LocalStack, startLocalStack } from './local-stack.js';
export { type LocalPostgres, startPostgres } from './postgres.js';
export { pathOf, requirePrograms } from './programs.js';
export { remember } from './remember.js';
export { type LocalPgBouncer, startPgBouncer } from './pgbouncer.js';
export { choosePort } from './ports.js';
