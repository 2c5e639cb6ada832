import { once } from 'node:events';
import { createServer, type AddressInfo } from 'node:net';
import { expect } from '@jest/globals';
import type { Browser } from 'playwright-core';
import { pathOf } from '#local-stack';
import { onCleanup } from './cleanup.js';

/** Playwright turns off updates, health reports and safe browsing. These are the rest of Firefox's own requests. */
const NO_OUTSIDE_REQUESTS = {
  'app.normandy.enabled': false,
  'browser.region.network.url': '',
  'browser.region.update.enabled': false,
  'dom.push.connection.enabled': false,
  'extensions.blocklist.enabled': false,
  'extensions.systemAddon.update.enabled': false,
  'network.captive-portal-service.enabled': false,
  'network.dns.disablePrefetch': true,
  'network.trr.mode': 5,
  'services.settings.server': 'data:,#remote-settings-dummy/v1',
  'toolkit.telemetry.enabled': false,
  'toolkit.telemetry.unified': false,
};

/** Playwright's own way to fill a field in Firefox sets its value, which React does not take for typing. */
export const FILL_BY_TYPING = `Object.defineProperty(window, '__pw_bidiInsertText', {
  get: () => (text) => void document.execCommand('insertText', false, text),
  set() {},
})`;

/** The system's Firefox, driven through WebDriver BiDi. Its tests fail if it asks anything of another host. */
export async function startFirefox(): Promise<Browser> {
  // Firefox sends all but loopback requests to this proxy, which passes none on.
  const asked: string[] = [];
  const proxy = createServer((socket) =>
    socket
      .on('error', () => socket.destroy())
      .once('data', (request) => {
        asked.push(String(request).split('\r\n')[0]!);
        socket.destroy();
      }),
  );
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  onCleanup(() => {
    proxy.close();
    expect(asked).toEqual([]);
  });
  const { address, port } = proxy.address() as AddressInfo;

  // This is an older Playwright. Version 1.66 needs `emulation.setMediaFeaturesOverride`, which Firefox 153 lacks.
  const { firefox } = await import('playwright-core-firefox');
  const browser = await firefox.launch({
    channel: 'moz-firefox',
    executablePath: await pathOf('firefox'),
    // Without this, a release of Firefox ignores `services.settings.server`.
    env: { ...process.env, MOZ_REMOTE_SETTINGS_DEVTOOLS: '1' },
    firefoxUserPrefs: {
      ...NO_OUTSIDE_REQUESTS,
      'network.proxy.type': 1,
      'network.proxy.http': address,
      'network.proxy.http_port': port,
      'network.proxy.ssl': address,
      'network.proxy.ssl_port': port,
      'network.proxy.allow_bypass': false,
      'network.proxy.failover_direct': false,
      // In place of the permissions and emulation that Chromium's pages get.
      'dom.events.testing.asyncClipboard': true,
      'ui.prefersReducedMotion': 1,
    },
  });
  return browser as unknown as Browser;
}
