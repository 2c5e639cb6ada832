import { createRequire } from 'node:module';
import { jest } from '@jest/globals';

// Fastify's middleware requires an ES module, which Node can do and Jest cannot. It gets the real one.
const middie = createRequire(import.meta.url).resolve('@fastify/middie');
const pathToRegexp = createRequire(middie).resolve('path-to-regexp');
const loaded: unknown = await import(pathToRegexp);
jest.doMock(pathToRegexp, () => loaded);

export const { FastifyAdapter } = await import('@nestjs/platform-fastify');
