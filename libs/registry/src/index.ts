export * from './schema-registry.js';
export { encodedPart, type Encoded } from './wire-format.js';
