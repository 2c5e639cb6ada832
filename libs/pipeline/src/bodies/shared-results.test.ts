import { expect, it } from '@jest/globals';
import { SharedResults } from './shared-results.js';

function setUp() {
  const runs: { signal: AbortSignal; finish: (result: string[]) => void; fail: (error: Error) => void }[] =
    [];
  const results = new SharedResults<string[]>({ bytes: 2, keptMs: 60_000, bytesOf: () => 1 });
  const get = (key: string, signal?: AbortSignal) =>
    results.get(key, (signal) => new Promise((finish, fail) => runs.push({ signal, finish, fail })), signal);
  return { runs, get };
}

it('works once for those who ask together or later, and keeps only what fits', async () => {
  const { runs, get } = setUp();
  for (const [index, key] of ['a', 'b', 'c'].entries()) {
    const together = Promise.all([get(key), get(key)]);
    runs[index]?.finish([key]);
    expect([...(await together), await get(key)]).toEqual([[key], [key], [key]]);
  }
  expect(runs).toHaveLength(3);
  void get('a');
  expect(runs).toHaveLength(4);
});

it('goes on until the last caller leaves, and then starts afresh', async () => {
  const { runs, get } = setUp();
  const callers = [new AbortController(), new AbortController()];
  const asked = callers.map(({ signal }) => get('a', signal));
  for (const [index, caller] of callers.entries()) {
    expect(runs[0]?.signal.aborted).toBe(false);
    caller.abort(new Error('left'));
    await expect(asked[index]).rejects.toThrow('left');
  }
  expect(runs[0]?.signal.aborted).toBe(true);
  const again = get('a');
  runs[0]?.fail(new Error('stopped'));
  runs[1]?.finish(['a']);
  expect(await again).toEqual(['a']);
});

it('does not keep an error', async () => {
  const { runs, get } = setUp();
  const first = get('a');
  runs[0]?.fail(new Error('no thread'));
  await expect(first).rejects.toThrow('no thread');
  void get('a');
  expect(runs).toHaveLength(2);
});
