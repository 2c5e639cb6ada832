import { beforeAll, describe } from '@jest/globals';
import { type Hookline, startHookline } from '../harness/index.js';
import { SETTINGS, testClient } from './clients/client-tests.js';
import { installPython, javaScript1, javaScript2, python } from './clients/languages.js';

let hookline: Hookline;

beforeAll(async () => {
  // It is installed while the other clients run. If that fails, its own tests do.
  installPython().catch(() => undefined);
  hookline = await startHookline(SETTINGS);
});

describe.each([
  ['svix-libs/2.8.0/javascript', javaScript2],
  ['svix-libs/1.99.1/javascript', javaScript1],
  ['svix-libs/2.9.1/python', python],
])('%s', (userAgent, language) => testClient(userAgent, language, () => hookline));
