export { createDatabase, type TemporaryDatabase } from './create-database.js';
export { type LocalKafka, startKafka } from './kafka.js';
export { kafkaTool } from './kafka-tool.js';
export { type LocalStack, startLocalStack } from './local-stack.js';
export { type LocalPostgres, startPostgres } from './postgres.js';
export { pathOf, requirePrograms } from './programs.js';
export { pythonWith } from './python-environment.js';
export { remember } from './remember.js';
