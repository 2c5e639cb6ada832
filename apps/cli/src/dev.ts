import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import { readSettings } from '#core';
import { type LocalStack, remember, startLocalStack } from '#local-stack';
import { devBanner } from './dev-banner.js';
import { devDirectory, forgetRunningDev, recordRunningDev } from './dev-directory.js';
import { ROLES } from './roles.js';
import { runService } from './service.js';
import { readSourceFile } from './source-file.js';
import { untilStopSignal } from './stop-signal.js';

const DEFAULTS = {
  HOOKLINE_ALLOW_NETWORKS: '127.0.0.0/8,::1/128',
  HOOKLINE_DEFAULT_TENANT: 'default',
  LOG_LEVEL: 'warn',
};

const OWN_VARIABLE = /^(HOOKLINE_|KAFKA_|DATABASE_URL$)/;

/** Runs every role on a local Kafka and Postgres until SIGINT or SIGTERM. */
export async function dev(): Promise<void> {
  const interruption = new AbortController();
  const stopSignal = untilStopSignal().then(() => {
    console.error('\nStopping…');
    interruption.abort();
  });

  // A mistake in the file should not wait for the servers.
  readSourceFile(process.env);
  console.error('Starting Kafka and Postgres…');
  const stack = await startLocalStack({ directory: devDirectory(), env: process.env }).catch(
    (error: unknown) => {
      // Ctrl-C also reaches set-up steps such as the download, and their failure is then no news.
      if (!interruption.signal.aborted) throw error;
    },
  );
  if (!stack) return;
  try {
    if (!interruption.signal.aborted) await serveUntil(stopSignal, stack);
  } finally {
    await forgetRunningDev().finally(stack.stop);
  }
}

async function serveUntil(stopSignal: Promise<void>, stack: LocalStack): Promise<void> {
  const environment = {
    ...DEFAULTS,
    ...process.env,
    KAFKA_BROKERS: stack.brokers.join(),
    DATABASE_URL: stack.databaseUrl,
    HOOKLINE_ADMIN_KEY: await givenOrKeptKey(process.env.HOOKLINE_ADMIN_KEY, 'admin-key'),
    HOOKLINE_ENCRYPTION_KEY: await givenOrKeptKey(process.env.HOOKLINE_ENCRYPTION_KEY, 'encryption-key'),
  };
  const settings = readSettings(environment, readSourceFile(environment));
  const variables = Object.fromEntries(
    Object.entries(environment).filter(([name]) => OWN_VARIABLE.test(name)),
  );
  await runService(
    { settings, roles: ROLES },
    {
      stopSignal,
      onReady: async (url) => {
        await recordRunningDev({
          url,
          key: settings.adminKey,
          tenant: settings.defaultTenant,
          pid: process.pid,
          variables,
        });
        console.log(devBanner(url, settings));
      },
    },
  );
}

async function givenOrKeptKey(given: string | undefined, fileName: string): Promise<string> {
  if (given) return given;
  return remember(join(devDirectory(), fileName), () => randomBytes(24).toString('hex'));
}
