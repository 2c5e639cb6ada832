import { expect, test } from '@jest/globals';
import { PHONE, barriersOn, button, codeIn, startBrowser, visit } from '../harness/browser.js';
import { eventually, issuePortalToken, startHookline } from '../harness/index.js';
import { changing, CURRENT, PAYMENT_TYPE } from '../versions/payment-versions.js';

test('an operator adds a version, and a customer compares it on an event and moves', async () => {
  const [hookline, browser] = await Promise.all([
    startHookline({ HOOKLINE_API_VERSION: CURRENT }),
    startBrowser(),
  ]);
  const open = (screen: string, key: string) =>
    visit(browser, `${hookline.processes[0]!.url}/console/${screen}#token=${key}`, { viewport: PHONE });
  const { example, schema, versions } = PAYMENT_TYPE;
  await hookline.api.call(200, 'PUT', '/api/event-types/payment.paid', { example, schema });

  const catalogue = await open('event-types', hookline.adminKey);
  await catalogue.getByText('payment.paid').click();
  await button(catalogue, 'Add version').click();
  await catalogue.getByRole('textbox', { name: 'Version' }).fill('2026-01-01');
  const transform = catalogue.getByRole('textbox', { name: 'Transform' });
  await transform.fill(changing('data.missing.trim();'));
  await button(catalogue, 'Save').click();
  await catalogue.getByText('fails on the next newer example').waitFor();
  await transform.fill(versions['2026-01-01'].transform);
  await button(catalogue, 'Save').click();
  expect(await codeIn(catalogue, 'Its example')).toContain('"value": 42');

  const { tenant, endpoint } = await hookline.subscriber(undefined, {
    api_version: '2026-01-01',
    filter: { 'data.amount.value': 42 },
  });
  await endpoint.reaches(await tenant.post({ type: 'payment.paid', data: example }), 'delivered');
  const { key } = await issuePortalToken(hookline, tenant.name);
  const settings = await open(`endpoints/${endpoint.id}/settings`, key);
  const version = settings.getByRole('combobox', { name: 'Version' });
  await version.selectOption(CURRENT);
  await settings.getByText('The filter decides otherwise for 1 recent event.').waitFor();
  await settings.getByText('data.currency is added').waitFor();
  expect(await barriersOn(settings)).toEqual([]);

  await settings.locator('form', { has: version }).getByRole('button', { name: 'Save' }).click();
  await eventually(async () => expect(await endpoint.read()).toMatchObject({ api_version: CURRENT }));
});
