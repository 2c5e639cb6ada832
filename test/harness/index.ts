export { type Api, expectError, expectProblem } from './api.js';
export { type Belongings, idsOf, pathTo, pathWith, rejectedIds, tenantWithBelongings } from './belongings.js';
export { onCleanup } from './cleanup.js';
export { runCommand } from './command.js';
export type * from './contract.js';
export { type Finding, findingsFor } from './doctor.js';
export type { Endpoint } from './endpoint.js';
export { eventually } from './eventually.js';
export { type Hookline, installHookline, startHookline, type Subscriber } from './hookline.js';
export { type IssuedKey, issueKey, issuePortalToken } from './keys.js';
export { startLoad } from './load.js';
export { expectInOrder, type KeyedEvent, keysInTurn } from './order.js';
export { CLI, ROLES } from './process.js';
export {
  after,
  type Answer,
  byId,
  Gate,
  inTurn,
  never,
  type Receiver,
  reply,
  startReceiver,
} from './receiver.js';
export { type Resolver, startResolver } from './resolver.js';
export { startOwnKafka, startOwnPostgres, temporaryDirectory, throughPgBouncer } from './servers.js';
export { type Route, routesOf } from './routes.js';
export { consoleConsumer, consoleProducer, shell } from './shell.js';
export { expectSigned } from './signatures.js';
export { gapsOf } from './source-gaps.js';
export type { Tenant } from './tenant.js';
export { columnsHolding, holds } from './traces.js';
