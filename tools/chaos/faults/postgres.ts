import type { Fault, Scene } from './fault.js';

export const POSTGRES_FAULTS: Fault[] = [
  {
    kind: 'restart-postgres',
    seconds: 8,
    repeats: 'every process',
    async inflict({ dice, postgres: { primary }, wait }) {
      const ms = dice.below('length', 4000);
      await primary.stop();
      await wait(ms);
      await primary.start();
      return `down for ${ms} ms`;
    },
  },
  {
    kind: 'restore-backup',
    seconds: 16,
    repeats: 'since the backup',
    async inflict({ dice, postgres: { primary }, ledger, wait }) {
      const ms = 2000 + dice.below('age', 2000);
      const from = performance.now();
      await primary.backUp();
      await wait(ms);
      await primary.stop();
      ledger.erased.push({ from, to: performance.now() });
      await primary.restore();
      await primary.start();
      return `a backup ${ms} ms old`;
    },
  },
  { kind: 'fail-over', seconds: 12, repeats: 'every process', inflict: failOver },
  {
    kind: 'silence-connections',
    seconds: 18,
    repeats: 'every process',
    async inflict({ proxy, wait, settle }) {
      const count = proxy.silence();
      await wait(1000);
      // The silent connections stay open until Hookline has caught up on new ones.
      await settle();
      proxy.dropSilent();
      return `${count} connections`;
    },
  },
];

/** Either the primary shuts down, which sends its standby everything, or it is cut off from it and then demoted. */
async function failOver({
  dice,
  postgres,
  proxy,
  database,
  ledger,
  episode,
  wait,
  settle,
}: Scene): Promise<string> {
  const { primary } = postgres;
  const standby = await postgres.startStandby();
  const lagMs = dice.pick('lag', [0, 1000 + dice.below('length of lag', 2000)]);
  const readOnlyMs = 1000 + dice.below('length', 3000);
  const from = performance.now();
  if (lagMs === 0) {
    await primary.stop();
  } else {
    await standby.detach();
    await wait(lagMs);
    await primary.setReadOnly(true);
    ledger.erased.push({ from, to: performance.now() });
    episode.repeatsAllowed = null;
  }
  proxy.targetPort = Number(new URL(standby.url).port);
  await database.moveTo(standby.url);
  await wait(readOnlyMs);
  await standby.promote();
  // The old primary stays up, so Hookline must decide by itself to leave it.
  await settle();
  await postgres.discardPrimary();
  return `${lagMs} ms lost, read-only for ${readOnlyMs} ms`;
}
