export * from './batcher.js';
export * from './chore.js';
export * from './deadline.js';
export * from './log.js';
export * from './metrics.js';
export * from './persist.js';
export * from './shared-reading.js';
export * from './tracing.js';
