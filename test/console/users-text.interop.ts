import { expect, test } from '@jest/globals';
import { execa } from 'execa';
import { button, codeIn, copyFrom, link, startBrowser, visit } from '../harness/browser.js';
import { expectSigned, issuePortalToken, reply, startHookline, startReceiver } from '../harness/index.js';

test("users' text stays text, on the page and in the curl command", async () => {
  const [hookline, browser] = await Promise.all([startHookline(), startBrowser()]);
  const markup = `<img src=x onerror=alert(1)>'"$(echo)\`echo\``;
  const receiver = await startReceiver(reply(400, { 'X-Note': markup, 'Content-Type': 'text/html' }, markup));
  const tenant = hookline.tenant();
  const endpoint = await tenant.subscribe(`${receiver.url}/[1-2]/'$(echo)?q={a,b}<i>`, {
    description: markup,
  });
  // Large enough that it could not be one argument of a command.
  const data = `{"n":12345678901234567890123,\n\t"s":${JSON.stringify(`${markup}\\c\\n%s\u007f\u0085é`)},"pad":"${'x'.repeat(140_000)}"}`;
  const { id, json } = tenant.rawEvent(data, { id: markup, type: '<b>type</b>' });
  const small = tenant.rawEvent('[12345678901234567890123,1.10]');
  for (const event of [json, small.json]) await hookline.api.call(202, 'POST', '/api/events', event);
  await endpoint.allReach([id, small.id], 'dead');

  const { key } = await issuePortalToken(hookline, tenant.name);
  const page = await visit(
    browser,
    `${hookline.processes[0]!.url}/console/endpoints/${endpoint.id}#token=${key}`,
  );
  await link(page, 'order.completed').click();
  expect(await codeIn(page, 'Request body')).toContain('[\n    12345678901234567890123,\n    1.10\n  ]');
  await page.goBack();
  await link(page, '<b>type</b>').click();
  await link(page, markup).waitFor();
  expect(await codeIn(page, 'Response body')).toBe(markup);
  expect(await codeIn(page, 'Response headers')).toContain(markup);
  expect(await page.locator('main img, main i').count()).toBe(0);

  await button(page, 'Copy as curl').click();
  const command = await copyFrom(page, 'Command');
  expect(command.replaceAll(' \\\n', '')).not.toMatch(/\p{Cc}/u);
  const original = receiver.requests.find((request) => request.id === id)!;
  for (const shell of ['sh', 'bash']) {
    await execa(shell, { input: command, env: { no_proxy: '*' } });
    const again = receiver.requests.pop()!;
    expect(again).toMatchObject({ id, path: original.path });
    expect(again.body.equals(original.body)).toBe(true);
    expectSigned(again, endpoint.secret);
  }
  expect(receiver.requests).toHaveLength(2);
});
