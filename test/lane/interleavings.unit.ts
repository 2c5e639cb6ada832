import { afterAll, expect, it } from '@jest/globals';
import fc from 'fast-check';
import { NEXT_PHASES } from '../../apps/delivery/src/lane/work-item.js';
import { WorkQueue } from '../../apps/delivery/src/lane/work-queue.js';
import { CALLS } from './model.js';
import { RESOURCES } from './neighbours.js';
import { REPLIES } from './receiver.js';
import { Simulation } from './simulation.js';

/** A kind of step, with how often it is chosen. A failing run prints its steps by name. */
function step<Args extends unknown[]>(
  weight: number,
  name: string,
  args: { [Index in keyof Args]: fc.Arbitrary<Args[Index]> },
  run: (simulation: Simulation, ...args: Args) => unknown,
) {
  const arbitrary = fc.tuple<Args>(...args).map((values) => ({
    run: (simulation: Simulation) => run(simulation, ...values),
    [fc.toStringMethod]: () => `${name}(${values.join(', ')})`,
  }));
  return { weight, arbitrary };
}

const index = fc.nat(7);
const count = fc.integer({ min: 1, max: 8 });
const reply = fc.constantFrom(...REPLIES);
const key = fc.constantFrom(undefined, undefined, 1, 2);
const loss = fc.constantFrom('lapse', 'revoke', 'revoke', 'leave');
const resource = fc.constantFrom(...RESOURCES);
const seldom = fc.constantFrom(false, false, true);

const steps = fc.oneof(
  step(10, 'publish', [count, key, fc.boolean()], (sim, times, ...args) => {
    for (let n = 0; n < times; n++) sim.publish(...args);
  }),
  step(8, 'read tickets', [fc.boolean()], (sim, areAllWritten) => {
    if (areAllWritten) sim.calls['write ticket'].finish();
    sim.readTickets();
  }),
  step(3, 'repeat a ticket', [index], (sim, n) => sim.repeatTicket(n)),
  step(2, 'park a row', [index], (sim, n) => sim.parkRow(n)),
  step(10, 'grant slots', [count], (sim, most) => sim.grantSlots(most)),
  step(20, 'step a call', [fc.constantFrom(...CALLS), count], (sim, name, times) => {
    for (let n = 0; n < times; n++) sim.calls[name].step();
  }),
  step(10, 'answer', [index, reply], (sim, n, how) => sim.receiver.answer(n, how)),
  step(6, 'pass time', [fc.constantFrom(1, 100, 1100, 6000)], (sim, ms) => sim.clock.pass(ms)),
  step(8, 'review', [], (sim) => sim.review()),
  step(5, 'run rounds', [count, reply, fc.constantFrom(10, 600)], async (sim, times, ...args) => {
    for (let n = 0; n < times; n++) await sim.runRound(...args);
  }),
  step(3, 'others use up', [resource, seldom], (sim, ...args) => sim.neighbours.use(...args)),
  step(3, 'pass a turn', [], (sim) => sim.neighbours.passTurn()),
  step(2, 'pause', [seldom], (sim, paused) => sim.change({ paused })),
  step(1, 'change batching', [fc.nat(4)], (sim, max_events) =>
    sim.change({ batch: max_events === 0 ? null : { max_events, max_wait: 0.5 } }),
  ),
  step(2, 'fresh start', [fc.boolean()], (sim, isBreakerOpen) => sim.freshStart(isBreakerOpen)),
  step(2, 'start a slow probe', [], (sim) => {
    sim.freshStart(true);
    sim.review();
    sim.calls.pull.finish();
    sim.grantSlots(1);
    sim.calls.load.finish();
    sim.clock.pass(1100);
    sim.calls['write ticket'].finish();
  }),
  step(1, 'lose the lease', [loss], (sim, how) => sim.loseLease(how)),
  step(5, 'regain the lease', [], (sim) => sim.regainLease()),
  step(2, 'lend the endpoint', [index, fc.boolean()], (sim, ...args) => {
    sim.loseLease('revoke');
    sim.review();
    sim.calls['hand over'].finish();
    sim.sendElsewhere(...args);
    sim.regainLease();
  }),
  step(2, 'send elsewhere', [index, fc.boolean()], (sim, ...args) => sim.sendElsewhere(...args)),
  step(1, 'finish elsewhere', [], (sim) => sim.finishElsewhere()),
);

const setups = fc.record({
  maxConcurrency: fc.constantFrom(1, 2, 8),
  rateLimit: fc.constantFrom(null, null, 3, 20),
  tenantRate: fc.constantFrom(undefined, undefined, undefined, 4, 50),
  topic: fc.constantFrom('own', 'shared', 'crowded'),
  batch: fc.constantFrom(null, null, null, { max_events: 3, max_wait: 0 }, { max_events: 5, max_wait: 1 }),
});

// jest.spyOn would keep every call, and there are millions.
const seen = { moves: new Set<string>(), arrivalsSent: new Set<string>() };
const move = Reflect.get(WorkQueue.prototype, 'move');
WorkQueue.prototype.move = function (item, to) {
  seen.moves.add(`${item.phase} > ${to}`);
  if (to === 'sending') seen.arrivalsSent.add(item.arrival);
  move.call(this, item, to);
};
afterAll(() => void (WorkQueue.prototype.move = move));

it('loses nothing, repeats nothing, keeps limits and order and gives back every slot, in any order of events', async () => {
  await fc.assert(
    fc.asyncProperty(setups, fc.array(steps, { maxLength: 100, size: 'max' }), async (setup, chosen) => {
      const simulation = new Simulation(setup);
      for (const { run } of chosen) {
        await run(simulation);
        simulation.receiver.check();
        simulation.neighbours.check();
        simulation.checkTenantRate();
      }
      await simulation.recover();
    }),
    { seed: 1, numRuns: 3000 },
  );

  // The runs prove little unless they reach everything.
  const allowed = Object.entries(NEXT_PHASES).flatMap(([from, next]) => next.map((to) => `${from} > ${to}`));
  expect(seen.moves).toEqual(new Set(allowed));
  expect(seen.arrivalsSent).toEqual(
    new Set(['ticket', 'retry', 'shortcut', 'parked', 'unblocked', 'probe', 'last attempt']),
  );
});

it('holds few tickets of a crowded shared partition while a large batch waits', async () => {
  const batch = { max_events: 1000, max_wait: 60 };
  const simulation = new Simulation({ maxConcurrency: 8, rateLimit: null, topic: 'crowded', batch });
  for (let n = 0; n < 200; n++) simulation.publish(undefined, false);
  for (let round = 0; round < 3; round++) await simulation.runRound('delivered', 100);
  expect(simulation.partition.unfinished.size).toBeLessThanOrEqual(16);
  await simulation.recover();
});
