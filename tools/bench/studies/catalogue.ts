import type { Settings } from '#core';
import { BURST, type StudyPlan } from '../scenarios.js';
import { backlog } from './backlog.js';
import { consoleScreens } from './console-screens.js';
import { crowd } from './crowd.js';
import { expiry } from './expiry.js';
import { fair } from './fair.js';
import { grown } from './grown.js';
import { CASES } from './hostile/cases.js';
import { hostile } from './hostile/hostile.js';
import { idle } from './idle.js';
import { migration } from './migration.js';
import { outage, outageSettings } from './outage.js';
import { replayThroughRestart, replayUnlimited } from './replay.js';
import { removeAged, removeDuringBurst } from './retention.js';
import type { Figures, Rig } from './rig.js';
import { schedule } from './schedule.js';
import { SEARCH_SETTINGS, search } from './search/search.js';
import { snapshot } from './snapshot.js';
import { soak, soakSettings } from './soak.js';
import { ROLES_BUT_DELIVERY, split } from './split.js';
import { startup } from './startup.js';
import { tiers } from './tiers.js';

/** Each part gets a service of its own. */
export interface Part {
  title: string;
  plan: StudyPlan;
  settings?: (plan: StudyPlan, defaults: Settings) => Record<string, string>;
  /** Every role if left out. */
  roles?: string;
  run: (rig: Rig) => Promise<Figures>;
}

export interface Study {
  about: string;
  parts: Part[];
}

function part(
  title: string,
  run: Part['run'],
  changes: Partial<StudyPlan>,
  settings?: Part['settings'],
): Part {
  return { title, run, plan: { ...BURST, seconds: 20, ...changes }, settings };
}

const FAIR = { tenants: 1, fanout: 500, events: 200_000, seconds: 10 };
const BACKLOG = { events: 1_000_000, rate: 200, answerMs: 1000 };
const HOSTILE = { tenants: 1, events: 1, bytes: 100, seconds: 5 };
const REPLAY = { tenants: 1, events: 100_000 };
const SNAPSHOT = { rate: 1000, seconds: 600 };
const ORDERED = { ...SNAPSHOT, fields: { ordered: true } };

/** Runs with steps and figures of their own. They are long, so they run only when named. */
export const STUDIES: Record<string, Study> = {
  crowd: {
    about: 'steady, while 900 of 1,000 endpoints hang',
    parts: [
      part('most endpoints hang', crowd, {
        tenants: 1000,
        hungTenants: 900,
        events: 20_000,
        rate: 200,
        seconds: 60,
      }),
    ],
  },
  fair: {
    about: 'a tenant with one endpoint against a tenant with 500, in a full process',
    parts: [
      part('the CPU is full', fair, FAIR),
      part('the slots are full', fair, { ...FAIR, answerMs: 250 }),
    ],
  },
  hostile: {
    about: 'steady, while another tenant is as costly as it can be',
    parts: Object.entries(CASES).map(([name, theCase]) =>
      part(
        name,
        (rig) => hostile(rig, name, theCase),
        { ...HOSTILE, ...theCase.plan },
        () => theCase.settings ?? {},
      ),
    ),
  },
  backlog: {
    about: 'steady, beside a million deliveries waiting on one slow endpoint',
    parts: [part('on a topic of its own', backlog, BACKLOG)],
  },
  'backlog-shared': {
    about: 'backlog, on the shared topic among 3,000 endpoints',
    parts: [
      part('on the shared topic', backlog, { ...BACKLOG, tenants: 3000 }, () => ({
        HOOKLINE_TOPIC_BUDGET: '0',
      })),
    ],
  },
  tiers: {
    about: 'a million waiting retries, then 500 a second falling due',
    parts: [part('waiting and falling due', tiers, { events: 1_000_000, bytes: 1, rate: 500 })],
  },
  schedule: {
    about: 'a million scheduled deliveries waiting, then 500 a second falling due through restarts',
    parts: [
      part('waiting and falling due', schedule, { events: 1_000_000, bytes: 1, rate: 500, seconds: 8 }),
    ],
  },
  retention: {
    about: 'removing aged events, alone and during a burst',
    parts: [
      // With the default, a pass begins only once a minute.
      part('an aged table', removeAged, { events: 300_000 }, () => ({ HOOKLINE_RETENTION: '1m' })),
      part('during a burst', removeDuringBurst, { events: 200_000 }, () => ({ HOOKLINE_RETENTION: '2s' })),
    ],
  },
  expiry: {
    about: 'the WAL written by expiring 1,000,000 finished deliveries',
    parts: [part('removal and vacuum', expiry, { events: 1_000_000 })],
  },
  migration: {
    about: 'upgrading a database of the first release that holds 10,000,000 deliveries',
    parts: [part('a month of history', migration, { events: 10_000_000 })],
  },
  outage: {
    about: "a receiver's six-hour outage, scaled down",
    parts: [part('six hours, scaled down', outage, { rate: 50, seconds: 120 }, outageSettings)],
  },
  search: {
    about: 'every list, search and statistics call, over 10,000 endpoints and 5,000,000 deliveries',
    parts: [part('a month of history', search, { events: 5_000_000 }, () => SEARCH_SETTINGS)],
  },
  console: {
    about: 'each screen of the console in Chromium, over 10,000 endpoints and 1,000,000 deliveries',
    parts: [part('a month of history', consoleScreens, { events: 1_000_000 }, () => SEARCH_SETTINGS)],
  },
  grown: {
    about: 'burst on a fresh database, and then with 10,000,000 deliveries stored',
    parts: [part('fresh, then grown', grown, { events: 10_000_000 })],
  },
  idle: {
    about: 'CPU and memory with 256 endpoint topics and nothing to do',
    parts: [part('nothing to do', idle, { tenants: 256, seconds: 30 })],
  },
  split: {
    about: 'burst over 1, 2 and 4 delivery processes',
    parts: [1, 2, 4].map((processes) => ({
      ...part(`${processes} delivering`, (rig) => split(rig, processes), {}),
      roles: ROLES_BUT_DELIVERY,
    })),
  },
  startup: {
    about: 'how long the CLI takes to run',
    parts: [part('from start to exit', startup, { tenants: 10 })],
  },
  soak: {
    about: '20 minutes at 1,000 events a second, with failures and retention',
    parts: [part('memory over time', soak, { rate: 1000, failPercent: 5, seconds: 1200 }, soakSettings)],
  },
  snapshot: {
    about: "a delivery's cost to Postgres while a snapshot is held for 10 minutes",
    parts: [
      part('not ordered', snapshot, SNAPSHOT),
      part('ordered, on one key to a tenant', snapshot, { ...ORDERED, keys: 1 }),
      part('ordered, on 10,000 keys', snapshot, { ...ORDERED, keys: 200 }),
    ],
  },
  replay: {
    about: 'a bulk replay of 100,000 dead letters',
    parts: [
      part('rate-limited, through a restart', replayThroughRestart, { ...REPLAY, rate: 2000 }),
      part('with no limit', replayUnlimited, REPLAY),
    ],
  },
};
