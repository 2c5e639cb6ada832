import type { Settings } from '#core';
import { AdminClient } from '#sdk';
import { PORTAL_TENANT, TENANTS } from './customers.js';
import { writerToSource } from './installation.js';
import { startReceivers } from './receivers.js';
import { setUp } from './set-up.js';
import { keepPublishing, publishOneOfEach } from './traffic.js';

export { demoVariables, prepareInstallation } from './installation.js';

const DAY_SECONDS = 86_400;

export interface Demo {
  portalLink: string;
  /** Closes the receivers. Call it once Hookline has drained, so that they answer its last requests. */
  stop: () => Promise<void>;
}

/** Fills the Hookline at `url`, and keeps publishing to it until `signal` is aborted or the demo is stopped. */
export async function startDemo(url: string, settings: Settings, signal?: AbortSignal): Promise<Demo> {
  const publishers = {
    api: new AdminClient({ url, key: settings.adminKey }),
    source: writerToSource(settings),
  };
  const endpoints = TENANTS.flatMap((tenant) => tenant.endpoints);
  const receivers = await startReceivers(endpoints, settings.encryptionKey);
  const stopping = new AbortController();
  let publishing: Promise<void> | undefined;
  const stop = async (): Promise<void> => {
    stopping.abort();
    await publishing;
    await Promise.all([publishers.source.close(), receivers.close()]);
  };

  try {
    await setUp(publishers.api, receivers);
    const portalLink = await issuePortalLink(publishers.api, url);
    await publishOneOfEach(publishers);
    publishing = keepPublishing(publishers, AbortSignal.any([stopping.signal, signal ?? stopping.signal]));
    return { portalLink, stop };
  } catch (error) {
    await stop();
    throw error;
  }
}

async function issuePortalLink(api: AdminClient, url: string): Promise<string> {
  const { data } = await api.post('/api/tenants/{tenant}/portal-tokens', {
    path: { tenant: PORTAL_TENANT },
    body: { expires_in: DAY_SECONDS, name: 'Demo portal' },
  });
  return `${url}/console/?tenant=${PORTAL_TENANT}#token=${data.key}`;
}
