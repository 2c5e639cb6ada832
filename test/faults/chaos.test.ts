import { expect, test } from '@jest/globals';
import { chaos, TIMEOUT_MS } from '../harness/chaos.js';

test(
  'a short run passes',
  async () => {
    const kinds = [
      'expire-source',
      'fail-over',
      'kill-api',
      'kill-delivery',
      'move-endpoint',
      'restore-backup',
    ];
    const report = await chaos(`--faults=${kinds.length}`, `--only=${kinds.join()}`);

    expect(report).toMatchObject({ failures: [], exitCode: 0 });
    expect(report.faults.map(({ kind }) => kind).sort()).toEqual(kinds);
    expect(report.faults.filter(({ events }) => events === 0)).toEqual([]);
    expect(report.events.http + report.events.kafka).toBeGreaterThanOrEqual(1500);
  },
  TIMEOUT_MS,
);
