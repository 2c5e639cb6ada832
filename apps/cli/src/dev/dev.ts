import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import { readSettings } from '#core';
import { type LocalStack, remember, startLocalStack } from '#local-stack';
import type * as DemoModule from '../demo/index.js';
import { devBanner } from './dev-banner.js';
import { demoDirectory, devDirectory, forgetRunningDev, recordRunningDev } from './dev-directory.js';
import { ROLES } from '../serve/roles.js';
import { runService } from '../serve/service.js';
import type { Variables } from '../settings/secret-files.js';
import { serverVariables } from '../settings/server-variables.js';
import { readSourceFile } from '../settings/source-file.js';
import { untilStopSignal } from '../serve/stop-signal.js';

const DEFAULTS = {
  HOOKLINE_ALLOW_NETWORKS: '127.0.0.0/8,::1/128',
  HOOKLINE_DEFAULT_TENANT: 'default',
  HOOKLINE_DRAIN_DELAY: '0',
  LOG_LEVEL: 'warn',
};

const OWN_VARIABLE = /^(HOOKLINE_|KAFKA_|DATABASE_URL$)/;

interface Run {
  env: Variables;
  directory: string;
  stopSignal: Promise<void>;
  interrupted: AbortSignal;
  demo?: typeof DemoModule;
}

/** Runs every role on a local Kafka and Postgres until SIGINT or SIGTERM. */
export async function dev(options: { demo?: boolean }): Promise<void> {
  const interruption = new AbortController();
  const interrupted = interruption.signal;
  const stopSignal = untilStopSignal().then(() => {
    console.error('\nStopping…');
    interruption.abort();
  });
  const demo = options.demo ? await import('../demo/index.js') : undefined;
  const directory = demo ? demoDirectory() : devDirectory();

  // A mistake in a file should not wait for the servers.
  const env = serverVariables();
  if (!demo) readSourceFile(env);
  console.error('Starting Kafka and Postgres…');
  const stack = await startLocalStack({ directory, env }).catch(unless(interrupted));
  if (!stack) return;
  try {
    if (!interrupted.aborted) await serve(stack, { env, directory, stopSignal, interrupted, demo });
  } finally {
    await forgetRunningDev(directory).finally(stack.stop);
  }
}

async function serve(
  stack: LocalStack,
  { env, directory, stopSignal, interrupted, demo }: Run,
): Promise<void> {
  const given = Object.fromEntries(Object.entries(env).filter(([, value]) => value));
  const keptKey = (fileName: string): Promise<string> =>
    remember(join(directory, fileName), () => randomBytes(24).toString('hex'));
  const environment = {
    ...DEFAULTS,
    ...(demo ? demo.demoVariables(given) : env),
    KAFKA_BROKERS: stack.brokers.join(),
    DATABASE_URL: stack.databaseUrl,
    HOOKLINE_ADMIN_KEY: given.HOOKLINE_ADMIN_KEY ?? (await keptKey('admin-key')),
    HOOKLINE_ENCRYPTION_KEY:
      (demo ? undefined : given.HOOKLINE_ENCRYPTION_KEY) ?? (await keptKey('encryption-key')),
  };
  const settings = readSettings(environment, demo ? undefined : readSourceFile(environment));
  const variables = Object.fromEntries(
    Object.entries(environment).filter(([name]) => OWN_VARIABLE.test(name)),
  );
  await demo?.prepareInstallation(settings);

  let runningDemo: DemoModule.Demo | undefined;
  const onReady = async (url: string): Promise<void> => {
    const { adminKey: key, defaultTenant: tenant } = settings;
    await recordRunningDev(directory, { url, key, tenant, pid: process.pid, variables });
    runningDemo = await demo?.startDemo(url, settings, interrupted).catch(unless(interrupted));
    if (interrupted.aborted) return;
    console.log(devBanner({ url, settings, directory, portalLink: runningDemo?.portalLink }));
  };
  await runService({ settings, roles: ROLES }, { stopSignal, onReady }).finally(() => runningDemo?.stop());
}

/** Ignores an error after Ctrl-C, which also makes set-up steps such as the download fail. */
function unless(interrupted: AbortSignal): (error: unknown) => undefined {
  return (error) => {
    if (!interrupted.aborted) throw error;
  };
}
