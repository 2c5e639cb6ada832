import type { Settings } from '#core';
import { devDirectory } from './dev-directory.js';
import { shellQuoted } from '../terminal/words.js';

const FIRST_EVENT = JSON.stringify({ type: 'order.completed', data: { order_id: 'ord_1', total: 4200 } });

interface Banner {
  url: string;
  settings: Settings;
  directory: string;
  /** Only the demo has one. */
  portalLink?: string;
}

/** What `hookline dev` prints once it is ready: where things are, and what to do first. */
export function devBanner({ url, settings, directory, portalLink }: Banner): string {
  return `
Hookline is ready.

  Console    ${url}/console/#token=${encodeURIComponent(settings.adminKey)}
  API        ${url}
  Admin key  ${settings.adminKey}
  Kafka      ${settings.kafkaBrokers.join()}
  Data       ${directory}

${portalLink ? demoSteps(portalLink) : firstWebhookSteps(url, settings)}

Ctrl-C stops everything that this started. The data and keys are kept.`;
}

function demoSteps(portalLink: string): string {
  return `The demo is publishing events. Open the console above, or a customer's portal:

  ${portalLink}`;
}

function firstWebhookSteps(url: string, settings: Settings): string {
  const { adminKey: key, kafkaBrokers: brokers } = settings;
  const sourceTopic =
    settings.sources.find(({ format }) => format === 'envelope')?.topic.replaceAll('*', 'x') ?? 'events';
  const listenEnv = process.env.HOOKLINE_DEV_DIR ? `HOOKLINE_DEV_DIR=${shellQuoted(devDirectory())} ` : '';
  return `In a second terminal, in this folder, start a receiver that verifies and prints webhooks:

  ${listenEnv}npx hookline listen

In a third, publish an event:

  curl ${url}/api/events -H ${shellQuoted(`Authorization: Bearer ${key}`)} \\
    -H 'Content-Type: application/json' -d ${shellQuoted(FIRST_EVENT)}

Or publish it through Kafka:

  echo ${shellQuoted(FIRST_EVENT)} | kcat -P -b ${brokers.join()} -t ${sourceTopic}`;
}
