export * from './schema-registry.js';
