import { beforeAll } from '@jest/globals';
import { type Hookline, startHookline } from '../harness/index.js';
import { SETTINGS, testClient } from './clients/client-tests.js';
import { go } from './clients/languages.js';

let hookline: Hookline;

beforeAll(async () => {
  hookline = await startHookline(SETTINGS);
});

testClient('svix-libs/1.99.1/go', go, () => hookline);
