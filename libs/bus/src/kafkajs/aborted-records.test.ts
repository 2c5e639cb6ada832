import { expect, it } from '@jest/globals';
import { hideAbortedRecords } from './aborted-records.js';

it('hides each aborted transaction up to its marker, also when several began before the fetch', () => {
  // A capital is that producer's marker, and a dash a record outside any transaction.
  const log = ['b', 'a', '-', 'c', 'A', 'a', 'b', 'B', 'A', 'a', 'A'];
  const messages = log.map((entry, index) => ({
    offset: String(10 + index),
    isControlRecord: false,
    isHidden: /[A-Z]/.test(entry),
    batchContext: { producerId: entry.toLowerCase(), inTransaction: entry !== '-' },
  }));
  const abortedTransactions = [
    { producerId: 'a', firstOffset: '19' },
    { producerId: 'a', firstOffset: '1' },
    { producerId: 'b', firstOffset: '2' },
  ];

  hideAbortedRecords({ messages, abortedTransactions });

  expect(messages.filter((message) => !message.isHidden).map(({ offset }) => offset)).toEqual([
    '12',
    '13',
    '15',
  ]);
});
