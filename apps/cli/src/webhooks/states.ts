import type { Context } from '../client/context.js';
import { printResult } from '../terminal/output.js';
import { stateOf } from './describe.js';

const CHANGES = {
  pause: { body: { paused: true }, effect: 'Deliveries collect until `hookline webhooks resume`.' },
  resume: { body: { paused: false }, effect: 'Its deliveries are no longer held.' },
  disable: { body: { active: false }, effect: 'It gets no new events, and its open deliveries die.' },
  enable: { body: { active: true }, effect: '`hookline webhooks recover` sends it what it missed.' },
};

export function stateChanger(change: keyof typeof CHANGES): (context: Context, id: string) => Promise<void> {
  const { body, effect } = CHANGES[change];
  return async (context, id) => {
    const { data } = await context.api.patch('/api/webhooks/{id}', { path: { id }, body });
    printResult(context, data, `${id} is ${stateOf(data)}. ${effect}`);
  };
}
