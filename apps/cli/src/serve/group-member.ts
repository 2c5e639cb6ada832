// One process of `serve --processes`. node:cluster ends it at once if its parent dies.
import { Siblings, type SiblingMessage } from '#runtime';
import { loadAndServe } from './load-server.js';
import type { MemberMessage, MemberOptions } from './serve.js';
import { untilStopSignal } from './stop-signal.js';

function tellParent(message: MemberMessage): Promise<unknown> {
  return new Promise((resolve) => process.send?.(message, resolve));
}

const { roles, number, count } = JSON.parse(process.argv[2] ?? '') as MemberOptions;
const siblings = new Siblings({ number, count, send: (message) => void tellParent(message) });
process.on('message', (message: SiblingMessage) => void siblings.receive(message));

try {
  await loadAndServe({ roles }, { stopSignal: untilStopSignal(), siblings });
  process.exit(0);
} catch (error) {
  // The other processes have probably failed for the same reason, so the parent prints it once.
  await tellParent({ kind: 'failure', reason: error instanceof Error ? error.message : String(error) });
  process.exit(1);
}
