export * from './batcher.js';
export * from './log.js';
export * from './metrics.js';
export * from './periodic-task.js';
export * from './siblings.js';
export * from './tracing.js';
export * from './waiting.js';
