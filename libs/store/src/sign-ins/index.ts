export * from './sign-ins.js';
