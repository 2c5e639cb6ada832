import { beforeAll, expect, test } from '@jest/globals';
import { OPERATIONS, isCallOf } from '../../../tools/svix-compare/operations.js';
import type { Hookline } from '../../harness/index.js';
import type { Connect, Language } from './languages.js';
import { type RecordingProxy, startRecordingProxy } from './recording-proxy.js';
import { ACCESS, FIRST_GENERATION } from './uses/access.js';
import { ATTEMPTS } from './uses/attempts.js';
import { CONFIGURATION } from './uses/configuration.js';
import { MESSAGES } from './uses/messages.js';

/** A failure is retried once, soon. */
export const SETTINGS = { HOOKLINE_RETRY_SCHEDULE: '50ms' };

/** No client has a method for these. */
const WITHOUT_METHOD = ['HEAD /health', 'GET /health/ping', 'HEAD /health/ping'];
const WITHOUT_METHOD_SINCE_2 = ['POST /auth/dashboard-access/*'];

async function operationsServedBy({ api }: Hookline): Promise<string[]> {
  const { paths } = await api.call<{ paths: Record<string, object> }>(200, 'GET', '/api/v1/openapi.json');
  return Object.entries(paths).flatMap(([path, methods]) =>
    Object.keys(methods).map(
      (method) => `${method.toUpperCase()} ${path.replace('/api/v1', '').replace(/{\w+}/g, '*')}`,
    ),
  );
}

/** Declares the tests of one client, which is given nothing but a key and a URL. */
export function testClient(userAgent: string, language: Language, hookline: () => Hookline): void {
  const isOld = userAgent.startsWith('svix-libs/1.');
  const uses = { ...CONFIGURATION, ...MESSAGES, ...ATTEMPTS, ...ACCESS, ...(isOld && FIRST_GENERATION) };
  let proxy: RecordingProxy;
  let connect: Connect;

  beforeAll(async () => {
    proxy = await startRecordingProxy(hookline().running()[0]!.url);
    connect = await language(proxy.url);
  });

  test.each(Object.entries(uses))('%s', (_, use) => use(connect(hookline().adminKey), connect));

  test('those tests used every operation that the client has a method for', async () => {
    const served = await operationsServedBy(hookline());
    const unused = [...new Set([...OPERATIONS, ...served])].filter(
      (operation) => !proxy.accepted.some((request) => isCallOf(operation, request)),
    );

    expect(OPERATIONS).toHaveLength(43);
    expect(unused).toEqual([...WITHOUT_METHOD, ...(isOld ? [] : WITHOUT_METHOD_SINCE_2)]);
    expect([...proxy.userAgents]).toEqual([expect.stringContaining(userAgent)]);
  });
}
