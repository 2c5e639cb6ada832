import { expect, test } from '@jest/globals';
import { chaos, TIMEOUT_MS } from '../harness/chaos.js';

test.concurrent(
  'acknowledging before storing loses events in a crash, and fails the run',
  async () => {
    const { failures, exitCode } = await chaos(
      '--plant=acknowledge-before-storing',
      '--faults=1',
      '--only=kill-api',
    );

    expect(exitCode).toBe(1);
    expect(failures).toMatchObject([{ check: 'lost' }, { check: 'miscounted' }]);
    expect(failures[0]!.examples[0]).toMatch(/acknowledged over http .* \(before any fault\)/);
  },
  TIMEOUT_MS,
);

test.concurrent(
  'ignoring order fails the run',
  async () => {
    const { failures, exitCode } = await chaos('--plant=ignore-order', '--faults=0');

    expect(exitCode).toBe(1);
    // The planted bug drops each event's key, which a Kafka destination's records show too.
    expect(failures).toMatchObject([{ check: 'corrupt' }, { check: 'out-of-order' }]);
  },
  TIMEOUT_MS,
);
