import { readFileSync } from 'node:fs';
import type { Hookline } from './hookline.js';
import { issueKey, rejectedIds, reply } from './index.js';

/** Read from the console's own list, so that a new screen is walked too. */
export const SCREENS = [
  ...readFileSync('apps/console/src/screens/screens.tsx', 'utf8').matchAll(/^ {2}'?([a-z][\w/:-]*)'?: /gm),
].map(([, path]) => path!);

/** Gives each screen something to show. `pathOf` is a screen's address below the console's. */
export async function fillScreens(
  hookline: Hookline,
): Promise<{ tenant: string; pathOf: (screen: string) => string }> {
  const { tenant, endpoint } = await hookline.subscriber(reply(400));
  const event = await tenant.post();
  await hookline.kafka.publish(hookline.source, [JSON.stringify({ tenant: tenant.name })]);
  await hookline.api.call(200, 'PUT', '/api/event-types/order.completed');
  await hookline.api.call(200, 'POST', `/api/webhooks/${endpoint.id}/secret/stage`);
  await issueKey(hookline, 'publish');
  await endpoint.reaches(event, 'dead');
  const [rejected] = await rejectedIds(hookline, tenant.name, 1);
  const terms: Partial<Record<string, string>> = {
    'deliveries/one': `?webhook_id=${endpoint.id}&event_id=${event}`,
    'events/one': `?id=${event}`,
    'tenants/one': `?id=${tenant.name}`,
  };
  return {
    tenant: tenant.name,
    pathOf: (screen) =>
      screen.replace(':id', screen.startsWith('rejected') ? rejected! : endpoint.id) + (terms[screen] ?? ''),
  };
}
