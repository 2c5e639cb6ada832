// The console's main paths, in Firefox.
process.env.TEST_BROWSER = 'firefox';
await import('./console.test.js');

export {};
