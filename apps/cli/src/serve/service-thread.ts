import { once } from 'node:events';
import { parentPort, workerData } from 'node:worker_threads';
import { loadAndServe } from './load-server.js';
import type { ServiceOptions } from './service.js';

if (parentPort) {
  await loadAndServe(workerData as ServiceOptions, {
    stopSignal: once(parentPort, 'message'),
    onReady: (url) => parentPort?.postMessage(url),
  });
}
// Ends this thread, which a client that is still trying to reach a server would keep alive.
process.exit(0);
