import { setTimeout as sleep } from 'node:timers/promises';
import { Module, type LoggerService, type Type } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import type { NestFastifyApplication } from '@nestjs/platform-fastify';
import { EntityManager } from 'typeorm';
import { ApiModule, createHttpAdapter, serveConsole, serveOpenApi } from '#apps/api';
import { DeliveryModule } from '#apps/delivery';
import { IngestModule } from '#apps/ingest';
import { RetryModule } from '#apps/retry';
import { BatchTransport } from '#bus';
import { SECOND, Settings } from '#core';
import {
  EndpointCache,
  GroupStatus,
  Health,
  HealthModule,
  PrefixClaim,
  ProcessModule,
  SchemaWatch,
} from '#pipeline';
import { Siblings, createLog, reasonOf, type Log } from '#runtime';
import { connectionShortageOf } from '#store';
import { Connections } from './connections.js';
import type { Role } from './roles.js';
import type { ServiceOptions } from './service.js';

const MODULES: Record<Role, Type> = {
  ingest: IngestModule,
  delivery: DeliveryModule,
  retry: RetryModule,
  api: ApiModule,
};

/** On top of the time that a request in flight may take. */
const TIME_TO_STORE_AND_COMMIT_MS = 10 * SECOND;

@Module({})
class HooklineModule {}

export interface RunContext {
  stopSignal: Promise<unknown>;
  onReady?: (url: string) => void;
  siblings?: Siblings;
}

/** Runs the roles until `stopSignal` resolves, then drains them. */
export async function serveRoles(
  { settings, roles }: Required<ServiceOptions>,
  { stopSignal, onReady, siblings = new Siblings() }: RunContext,
): Promise<void> {
  const { number, count } = siblings.link;
  const log = createLog(settings.logLevel, { sharesOutput: count > 1 });
  // A migration can be long, and is safe to leave at any point.
  const processModule = await Promise.race([
    ProcessModule.open(settings, log, siblings),
    stopSignal.then(() => undefined),
  ]);
  if (!processModule) return;
  const app = await NestFactory.create<NestFastifyApplication>(
    {
      module: HooklineModule,
      imports: [processModule, HealthModule, ...roles.map((role) => MODULES[role])],
    },
    createHttpAdapter(settings.access.trustedProxies),
    { logger: nestLogger(log), bodyParser: false, abortOnError: false },
  );
  app.connectMicroservice({ strategy: app.get(BatchTransport) });
  if (roles.includes('api')) {
    serveOpenApi(app);
    await serveConsole(app);
  }
  const claim = app.get(PrefixClaim);
  await claim.checkBriefly();
  const connections = new Connections(app.getHttpServer());
  await app.listen(settings.port, settings.host).catch((error: unknown) => {
    throw new Error(`Could not listen where HOST and PORT say: ${reasonOf(error)}`);
  });
  await app.startAllMicroservices();
  const url = await app.getUrl();
  log.info({ url, roles }, 'listening');

  const group = app.get(GroupStatus);
  group.startAnswering();
  // It rejects if the prefix turns out to be another database's, or the schema becomes one that this version cannot use.
  const ended = Promise.race([stopSignal, claim.keep(), app.get(SchemaWatch).keep()]);
  ended.catch(() => undefined);

  // A process that must not go on takes no more requests.
  let delayMs = 0;
  try {
    // Only the first process logs `ready`, once all of them are.
    if (number === 1 && (await becomesReady(group, ended))) {
      const shortage = count > 1 && (await connectionShortageOf(app.get(EntityManager), count));
      if (shortage) log.warn(shortage);
      log.info({ url }, 'ready');
      onReady?.(url);
    }
    await ended;
    if (roles.includes('api')) delayMs = settings.drainDelayMs;
  } finally {
    log.info('draining');
    await Promise.race([
      drain(app, connections, delayMs),
      giveUpAfter(Math.max(longestTimeout(app), delayMs) + TIME_TO_STORE_AND_COMMIT_MS),
    ]);
    log.info('stopped');
  }
}

async function drain(app: NestFastifyApplication, connections: Connections, delayMs: number): Promise<void> {
  app.get(Health).announceStop();
  connections.endKeepAlive();
  // Sending stops at once. Requests are served until a load balancer has had time to see that this process is unready.
  await Promise.all([app.get(BatchTransport).close(), sleep(delayMs)]);
  // A request that began before the drain leaves its keep-alive socket open, and the server would wait for that.
  const sweep = setInterval(() => connections.closeIdle(), 100);
  await app.close();
  clearInterval(sweep);
}

async function becomesReady(group: GroupStatus, stopSignal: Promise<unknown>): Promise<boolean> {
  const stopped = stopSignal.then(
    () => true,
    () => true,
  );
  while ((await group.readiness()).status === 'unready') {
    if (await Promise.race([stopped, sleep(100, false)])) return false;
  }
  return true;
}

function longestTimeout(app: NestFastifyApplication): number {
  const timeouts = Array.from(app.get(EndpointCache).all(), ({ timeoutMs }) => timeoutMs ?? 0);
  return timeouts.reduce((longest, timeout) => Math.max(longest, timeout), app.get(Settings).timeoutMs);
}

async function giveUpAfter(ms: number): Promise<never> {
  await sleep(ms, undefined, { ref: false });
  throw new Error(
    'Could not drain in time. Nothing is lost, but requests whose results were not stored will be repeated.',
  );
}

/** Puts Nest's own messages in our log. Its list of modules and routes is only for debugging. */
function nestLogger(log: Log): LoggerService {
  return {
    log: (message: unknown) => log.debug(reasonOf(message)),
    warn: (message: unknown) => log.warn(reasonOf(message)),
    error: (message: unknown) =>
      log.error({ stack: message instanceof Error ? message.stack : undefined }, reasonOf(message)),
  };
}
