// What each tenant has used.
export * from './fold-counts.js';
export * from './read-usage.js';
