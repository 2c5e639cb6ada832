import { createRequire } from 'node:module';
import { basename } from 'node:path';

// The package's types describe only what `require` gives.
/** @type {unknown} */
const required = createRequire(import.meta.url)('@jest/test-sequencer');
const Sequencer = /** @type {typeof import('@jest/test-sequencer')} */ (required).default;

/** Roughly the slowest first. A file that is missing here only starts later than it could. */
const SLOW_FILES = [
  'chaos.test.ts',
  'console.test.ts',
  'replay.test.ts',
  'dead-letters.test.ts',
  'import.test.ts',
  'sign-in.test.ts',
  'environments.test.ts',
  'tenant-quotas.test.ts',
  'pull.test.ts',
  'breaker.test.ts',
  'hand-over.test.ts',
  'wide-fan-out.test.ts',
  'ordering.test.ts',
  'cli.test.ts',
  'internal-types.test.ts',
  'deliveries-api.test.ts',
  'retention.test.ts',
  'own-faults.test.ts',
  'erasure.test.ts',
  'bulk-work.test.ts',
  'manual-commands.interop.ts',
  'connections-postgres.interop.ts',
  'kafka-clients.interop.ts',
  'clients.interop.ts',
  'aws.interop.ts',
];

/** @typedef {Parameters<InstanceType<typeof Sequencer>['sort']>[0]} Tests */

/** In a fresh clone Jest knows no durations and goes by size, so a run would end with one slow file alone. */
export default class SlowFirst extends Sequencer {
  /**
   * @override
   * @param {Tests} tests
   * @returns {Promise<Tests>}
   */
  async sort(tests) {
    return (await super.sort(tests)).toSorted((a, b) => rankOf(a) - rankOf(b));
  }
}

/**
 * Unit files come last, where they fill the gaps.
 * @param {Tests[number]} test
 * @returns {number}
 */
function rankOf({ path, context }) {
  const place = SLOW_FILES.indexOf(basename(path));
  if (context.config.displayName?.name === 'unit') return SLOW_FILES.length + 1;
  return place === -1 ? SLOW_FILES.length : place;
}
