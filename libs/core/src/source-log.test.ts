import { describe, expect, it } from '@jest/globals';
import { attachAt, reconcile, type LogPosition, type PartitionLog } from './source-log.js';

const PARTITION = { topic: 'orders', partition: 0 };

/** A log without epochs, whose records are known by their timestamps. */
function logOf(timestamps: number[], { start = 0, logId = null as string | null } = {}): PartitionLog {
  const end = timestamps.length;
  return {
    logId,
    leaderEpoch: null,
    start,
    end,
    stableEnd: () => Promise.resolve(end),
    offsetAt: (time) => {
      const found = timestamps.findIndex((timestamp, offset) => offset >= start && timestamp >= time);
      return Promise.resolve(found < 0 ? end : found);
    },
    endOfEpoch: () => Promise.resolve(undefined),
    markAt: (offset) =>
      Promise.resolve(
        offset >= start && offset < end
          ? { timestamp: timestamps[offset]!, checksum: 1, leaderEpoch: null }
          : undefined,
      ),
  };
}

/** The position of a source that was attached at `historyEnd`, and has read to the end. */
async function readToEnd(log: PartitionLog, historyEnd: number): Promise<LogPosition> {
  return { ...(await attachAt(PARTITION, log, log.end)), historyEnd };
}

async function outcomeOf(stored: LogPosition, log: PartitionLog) {
  const { position, gaps } = await reconcile(stored, log);
  return [position.offset, ...gaps.map((gap) => `${gap.cause} ${gap.firstOffset}-${gap.lastOffset ?? ''}`)];
}

it('a source is attached though its last record cannot be read', async () => {
  const log = { ...logOf([10, 20]), markAt: () => Promise.reject(new Error('Not authorized')) };

  expect(await attachAt(PARTITION, log, 2)).toMatchObject({ offset: 2, historyEnd: 2, mark: null });
});

describe('on a broker that gives topics no ids', () => {
  it.each<[string, PartitionLog, unknown[]]>([
    ['a log that has grown is read on', logOf([10, 20, 30, 40, 50]), [4]],
    ['retention up to the position is no gap', logOf([10, 20, 30, 40, 50], { start: 4 }), [4]],
    ['retention past it is one', logOf([10, 20, 30, 40, 50, 60], { start: 6 }), [6, 'deleted 4-5']],
    ['a shorter log is read from the cut', logOf([10, 20, 50]), [2, 'truncated 2-']],
    ['so is one that has grown again', logOf([10, 20, 30, 50, 60]), [3, 'truncated 3-']],
    ['a cut into history sends none of it', logOf([10, 50]), [1, 'truncated 1-']],
    ['a new topic is read whole', logOf([50, 60, 70, 80, 90]), [0, 'recreated 4-']],
  ])('%s', async (_, log, outcome) => {
    expect(await outcomeOf(await readToEnd(logOf([10, 20, 30, 40]), 2), log)).toEqual(outcome);
  });

  it('history from the same millisecond as its last record is not sent after a cut', async () => {
    const stored = await readToEnd(logOf([10, 10, 10]), 3);

    expect(await outcomeOf(stored, logOf([10, 10, 50]))).toEqual([2, 'truncated 2-']);
  });

  it('a last record with no timestamp does not lead back to the start', async () => {
    const stored = await readToEnd(logOf([10, 20, 30, -1]), 2);

    expect(await outcomeOf(stored, logOf([10, 20, 30]))).toEqual([3, 'truncated 3-']);
  });
});

describe('in another cluster', () => {
  const original = logOf([10, 20, 30, 40], { logId: 'east/a' });
  const copyOf = (timestamps: number[]): PartitionLog => ({
    ...logOf(timestamps, { logId: 'west/b' }),
    endOfEpoch: () => Promise.resolve(0),
  });

  it("a copy with the same offsets is read on, whatever its epochs, and becomes the position's log", async () => {
    const stored = {
      ...(await readToEnd(original, 2)),
      mark: { timestamp: 40, checksum: 1, leaderEpoch: 7 },
    };

    expect(await reconcile(stored, copyOf([10, 20, 30, 40, 50]))).toMatchObject({
      position: { offset: 4, logId: 'west/b', historyEnd: 2, mark: { leaderEpoch: null } },
      gaps: [],
    });
  });

  it('a copy with lower offsets is read from the last record that was read', async () => {
    expect(await outcomeOf(await readToEnd(original, 2), copyOf([20, 30, 40, 50, 60]))).toEqual([
      2,
      'truncated 2-',
    ]);
  });
});

describe('a position from before logs had ids and checksums', () => {
  const storedAt = (offset: number, timestamp?: number): LogPosition => ({
    ...PARTITION,
    offset,
    mark: timestamp === undefined ? null : { timestamp, checksum: null, leaderEpoch: null },
    logId: null,
    historyEnd: null,
  });
  const logId = 'east/a';

  it.each([40, undefined])('takes them from an unchanged log, given the timestamp %s', async (timestamp) => {
    expect(await reconcile(storedAt(4, timestamp), logOf([10, 20, 30, 40, 50], { logId }))).toMatchObject({
      position: { offset: 4, logId, mark: { timestamp: 40, checksum: 1 } },
      gaps: [],
    });
  });

  it.each<[string, LogPosition, PartitionLog, unknown[]]>([
    ['shows retention', storedAt(1, 10), logOf([10, 20, 30], { logId, start: 3 }), [3, 'deleted 1-2']],
    ['shows a cut', storedAt(4, 40), logOf([10, 20, 50, 60, 70], { logId }), [2, 'truncated 2-']],
    ['shows a new topic', storedAt(2, 20), logOf([50, 60, 70], { logId }), [0, 'recreated 2-']],
    ['sends no history if nothing was read', storedAt(4), logOf([10, 20], { logId }), [2, 'truncated 2-']],
  ])('%s', async (_, stored, log, outcome) => {
    expect(await outcomeOf(stored, log)).toEqual(outcome);
  });
});
