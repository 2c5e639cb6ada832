import { ROLES, type Role } from '../installation/fleet.js';
import { untilClear } from '../../rig/until.js';
import type { Fault, Scene } from './fault.js';

/** A silent process keeps its partitions for 10 s. A short freeze ends before that, and a long one after. */
const FREEZES = { short: { leastMs: 1000, spreadMs: 3000 }, long: { leastMs: 12_000, spreadMs: 2000 } };

/** What a process wrote before it died can take this long to be read. */
const LAST_WORDS_MS = 1000;

export const CRASHES: Fault[] = ROLES.flatMap((role) => [
  kill(role),
  freeze(role, 'short'),
  freeze(role, 'long'),
]);

function kill(role: Role): Fault {
  return {
    kind: `kill-${role}`,
    seconds: role === 'api' ? 5 : 14,
    repeats: 'one process',
    async inflict(scene) {
      const { dice, fleet } = scene;
      const victim = dice.pick('victim', fleet.members(role));
      await fleet.kill(victim);
      if (role === 'delivery') await measureRecovery(scene);
      await fleet.start(role);
      return victim.name;
    },
  };
}

/** Every endpoint gets events all the time, so the last to receive again is the slowest of the victim's. */
async function measureRecovery({ ledger, episode, signal }: Scene): Promise<void> {
  const quietFrom = performance.now() + LAST_WORDS_MS;
  await untilClear(
    () => ledger.allReceivedAfter(quietFrom) === Infinity && 'an endpoint receives nothing',
    signal,
  );
  episode.recoverySeconds = (ledger.allReceivedAfter(quietFrom) - episode.startedAt) / 1000;
}

function freeze(role: Role, length: keyof typeof FREEZES): Fault {
  const { leastMs, spreadMs } = FREEZES[length];
  return {
    kind: `freeze-${role}-${length}`,
    seconds: (leastMs + spreadMs) / 1000 + 2,
    repeats: 'one process',
    async inflict({ dice, fleet, wait }) {
      const victim = dice.pick('victim', fleet.members(role));
      const ms = leastMs + dice.below('length', spreadMs);
      victim.signal('SIGSTOP');
      await wait(ms).finally(() => victim.signal('SIGCONT'));
      return `${victim.name} for ${ms} ms`;
    },
  };
}
