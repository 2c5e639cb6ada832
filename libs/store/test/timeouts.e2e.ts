import { expect, test } from '@jest/globals';
import pg from 'pg';
import { StepLimit, writeInParts } from '#store';

test('a batch that passes the statement timeout is written in parts, in order, unless one row is too slow', async () => {
  const client = new pg.Client(process.env.TEST_DATABASE_URL);
  await client.connect();
  const rows = Array.from({ length: 20 }, (_, n) => n);
  const written: number[] = [];
  const writerOf = (most: number) => async (part: number[]) => {
    if (part.length > most) await client.query(`SET LOCAL statement_timeout = 1; SELECT pg_sleep(10)`);
    written.push(...part);
  };
  try {
    await writeInParts(rows, writerOf(2));
    await expect(writeInParts(rows, writerOf(0))).rejects.toThrow('statement timeout');
    expect(written).toEqual(rows);
  } finally {
    await client.end();
  }
});

test('a step that passes the statement timeout is followed by a smaller one, and other failures change nothing', async () => {
  const client = new pg.Client(process.env.TEST_DATABASE_URL);
  await client.connect();
  const limit = new StepLimit(80);
  const sizes: number[] = [];
  const timeout = `SET LOCAL statement_timeout = 1; SELECT pg_sleep(10)`;
  for (const sql of ['SELECT', 'SELECT 1 / 0', timeout, 'SELECT', timeout, timeout, timeout, 'SELECT']) {
    const step = (rows: number) => {
      sizes.push(rows);
      return client.query(sql);
    };
    await limit.run(step).catch(() => undefined);
  }
  await client.end();

  expect(sizes).toEqual([80, 80, 80, 10, 11, 2, 1, 1]);
});
