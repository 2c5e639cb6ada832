import { createRequire } from 'node:module';
import { parentPort, workerData } from 'node:worker_threads';
import type * as ServeRoles from './serve-roles.js';
import type { ServiceOrder } from './service.js';

// `import` takes several trips through the thread pool for each of a thousand files, and `require` none.
const { serveRoles } = createRequire(import.meta.url)('./serve-roles.js') as typeof ServeRoles;

if (parentPort) await serveRoles(workerData as ServiceOrder, parentPort);
// Ends this thread, which a client that is still trying to reach a server would keep alive.
process.exit(0);
