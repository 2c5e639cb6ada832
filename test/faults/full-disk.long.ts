import { randomBytes } from 'node:crypto';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { execa } from 'execa';
import { SECOND } from '#core';
import { startPostgres } from '#local-stack';
import {
  eventually,
  expectInOrder,
  Gate,
  keysInTurn,
  onCleanup,
  startHookline,
  temporaryDirectory,
} from '../harness/index.js';

/** Longer than a lease, so that it is lost if it cannot be renewed. */
const FAILED_FOR_MS = 12 * SECOND;

/** A Postgres with one folder of its data on a small filesystem of its own. */
async function postgresWithSmallDisk(folder: string) {
  const directory = await temporaryDirectory();
  const postgres = await startPostgres({ directory });
  const [path, copy] = [join(directory, 'cluster', 'data', folder), join(directory, 'copy')];
  await postgres.stop();
  await execa('cp', ['-a', path, copy]);
  await execa('mount', ['-t', 'tmpfs', '-o', 'size=300m', 'tmpfs', path]);
  onCleanup(() => postgres.stop().finally(() => execa('umount', [path])));
  await execa('cp', ['-a', `${copy}/.`, path]);
  await postgres.start();

  const ballast = join(path, 'ballast');
  return {
    postgres,
    fill: async () => {
      const { stderr } = await execa('dd', ['if=/dev/zero', `of=${ballast}`, 'bs=64k'], { reject: false });
      expect(stderr).toContain('No space left');
    },
    free: () => rm(ballast),
  };
}

const canMount = process.platform === 'linux' && process.getuid?.() === 0;

(canMount ? test : test.skip).each([
  { full: 'data', folder: 'base', stops: false },
  { full: 'WAL', folder: 'pg_wal', stops: true },
])(
  'with the disk of its $full full, nothing is lost and Hookline recovers unaided (needs root on Linux, to mount a tmpfs)',
  async ({ folder, stops }) => {
    const { postgres, fill, free } = await postgresWithSmallDisk(folder);
    const hookline = await startHookline({}, { databaseUrl: postgres.url });
    const process = hookline.processes[0]!;
    const gate = new Gate();
    const plain = await hookline.subscriber(gate.answer);
    const ordered = await hookline.subscriber(gate.answer, { ordered: true });
    const ids = await plain.tenant.publishMany(3000);
    const keyed = await ordered.tenant.publishKeyed(keysInTurn(300, 10));
    await hookline.consumed(hookline.source);

    await fill();
    gate.open();
    // Postgres goes on until it has used the room within its files.
    const refused = await eventually(async () => {
      const event = plain.tenant.event({ data: randomBytes(600_000).toString('base64') });
      const { status } = await hookline.api.request('POST', '/api/events', event);
      if (status === 202) ids.push(event.id);
      expect(status).toBe(503);
      return event;
    });
    ids.push(...(await plain.tenant.publishMany(3000)));
    keyed.push(...(await ordered.tenant.publishKeyed(keysInTurn(300, 10))));
    const failedAt = Date.now();
    await eventually(async () => {
      expect(await process.readiness()).toMatchObject({ httpStatus: 503 });
      expect(Date.now() - failedAt).toBeGreaterThan(FAILED_FOR_MS);
    });

    if (stops) await postgres.stop();
    await free();
    await postgres.start();

    await eventually(async () => {
      expect(await process.readiness()).toMatchObject({ httpStatus: 200, problems: [] });
    });
    expect([200, 202]).toContain((await hookline.api.request('POST', '/api/events', refused)).status);
    ids.push(refused.id);
    await eventually(async () => {
      expect(await hookline.sql(`SELECT status, count(*)::int FROM deliveries GROUP BY 1`)).toEqual([
        { status: 'delivered', count: ids.length + keyed.length },
      ]);
    });
    expect(plain.receiver.ids.sort()).toEqual(ids.sort());
    expectInOrder(ordered.receiver, keyed);
    expect(ordered.receiver.repeats).toEqual([]);
    expect(await hookline.sql('SELECT reason FROM rejected_records')).toEqual([]);
    expect(await hookline.metric('process_resident_memory_bytes')).toBeLessThan(512 * 1024 * 1024);
  },
);
