export * from './batch-transport.js';
export * from './cluster.js';
export * from './feed.js';
export * from './inspector.js';
export * from './lag-reader.js';
export * from './publisher.js';
export * from './latest-records.js';
export { checkKafkaSecurity } from './security/options.js';
export * from './source-writer.js';
