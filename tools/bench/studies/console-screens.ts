import { chromium, type Page } from 'playwright-core';
import { pathOf } from '#local-stack';
import type { Figures, Rig } from './rig.js';
import { seedRig } from './search/search.js';
import { Subjects } from './search/subjects.js';

const MOST_MS = 1000;
const VISITS = 3;
const TIME_WHEN_USABLE = `new Promise(function check(resolve) {
  const isUsable = document.querySelector('main.content h1') && !document.querySelector('[aria-label=Loading]');
  requestAnimationFrame(() => (isUsable ? resolve(performance.now()) : check(resolve)));
})`;

/** The screens of the largest tenant and its widest event, which have the most to show. */
function screensOf(subjects: Subjects): Record<string, string> {
  const { tenant, webhookId, eventId } = subjects.ofWidestFanOut();
  const query = (terms: Record<string, string>): string => new URLSearchParams(terms).toString();
  const lists = ['pipeline', 'attention', 'endpoints', 'deliveries', 'events', 'dead-letters', 'rejected'];
  const more = ['tenants', 'event-types', 'keys', 'audit', 'reference', 'deliveries?status=pending'];
  return {
    ...Object.fromEntries([...lists, ...more].map((screen) => [screen, screen])),
    'one endpoint': `endpoints/${webhookId}?step=day`,
    'its transform': `endpoints/${webhookId}/transform`,
    'its settings': `endpoints/${webhookId}/settings`,
    'one delivery': `deliveries/one?${query({ webhook_id: webhookId, event_id: eventId })}`,
    'one event': `events/one?${query({ id: eventId, tenant })}`,
    'one tenant': `tenants/one?${query({ id: tenant })}`,
    search: `search?${query({ q: eventId })}`,
  };
}

/** From the start of the navigation until nothing is still loading. */
async function msUntilUsable(page: Page, url: string): Promise<number> {
  await page.goto('about:blank');
  await page.goto(url, { waitUntil: 'commit' });
  return page.evaluate<number>(TIME_WHEN_USABLE);
}

export async function consoleScreens(rig: Rig): Promise<Figures> {
  await seedRig(rig);
  const screens = screensOf(await Subjects.sample(rig.db));
  await rig.settle();
  const browser = await chromium.launch({ executablePath: await pathOf('chromium') });
  try {
    for (const [name, screen] of Object.entries(screens)) {
      const url = `${rig.api.url}/console/${screen}#token=${rig.job.service.adminKey}`;
      const visits: { first: number; again: number }[] = [];
      for (let visit = 0; visit < VISITS; visit++) {
        const page = await browser.newPage();
        visits.push({ first: await msUntilUsable(page, url), again: await msUntilUsable(page, url) });
        if ((await page.getByRole('alert').count()) > 0) rig.faults.push(`${name} shows an error`);
        await page.close();
      }
      const median = (kind: 'first' | 'again'): number =>
        Math.round(visits.map((visit) => visit[kind]).sort((a, b) => a - b)[Math.floor(VISITS / 2)] ?? NaN);
      rig.rows[name] = { 'Empty cache, ms': median('first'), 'Loaded again, ms': median('again') };
      if (median('first') > MOST_MS) rig.faults.push(`${name} took ${median('first')} ms`);
    }
  } finally {
    await browser.close();
  }
  return {
    Deliveries: await rig.number('SELECT count(*) FROM deliveries'),
    'The slowest screen, ms': Math.max(...Object.values(rig.rows).map((row) => row['Empty cache, ms'] ?? 0)),
  };
}
