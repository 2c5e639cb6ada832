export * from './api.module.js';
export * from './http/adapter.js';
export { serveConsole } from './http/console.js';
export { serveOpenApi } from './http/openapi.js';
