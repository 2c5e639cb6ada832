import { expect, it } from '@jest/globals';
import type { Receipt } from './job.js';
import { JobQueue } from './job-queue.js';

const ticketFor = (event: number) => ({ endpoint: 1, event, serial: 0, bytes: 1 });

function newReceipt() {
  const receipt = { isFinished: false, record: {}, partition: { finish: () => (receipt.isFinished = true) } };
  return receipt as unknown as Receipt & { isFinished: boolean };
}

it("finishes an early job's ticket with the job, or on arrival if it comes later", () => {
  const jobs = new JobQueue();
  const [first, second] = [jobs.holdEarly(ticketFor(1))!, jobs.holdEarly(ticketFor(2))!];
  const [during, later] = [newReceipt(), newReceipt()];

  expect(jobs.hold(ticketFor(1), during)).toBeUndefined();
  expect(during.isFinished).toBe(false);
  jobs.finish(first);
  jobs.finish(second);
  expect(jobs.hold(ticketFor(2), later)).toBeUndefined();

  expect([during.isFinished, later.isFinished, jobs.isEmpty]).toEqual([true, true, true]);
});

it('does not expect a ticket for ever', () => {
  const jobs = new JobQueue();
  jobs.finish(jobs.holdEarly(ticketFor(1))!);
  jobs.stopExpectingTickets(Date.now() + 60_000);

  expect(jobs.hold(ticketFor(1), newReceipt())).toBeDefined();
});

it('takes up the ticket of an early job that was given up', () => {
  const jobs = new JobQueue();
  jobs.forget(jobs.holdEarly(ticketFor(1))!);

  expect(jobs.hold(ticketFor(1), newReceipt())).toBeDefined();
});

it('refuses an early job that has come another way, or would jump the line', () => {
  const jobs = new JobQueue();
  jobs.finish(jobs.hold(ticketFor(1), 'parked')!);
  expect(jobs.holdEarly(ticketFor(1))).toBeUndefined();

  jobs.enqueue(jobs.hold(ticketFor(2), newReceipt())!);
  expect(jobs.holdEarly(ticketFor(3))).toBeUndefined();
});
