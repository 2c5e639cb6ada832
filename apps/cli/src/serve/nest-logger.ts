import type { LoggerService } from '@nestjs/common';
import { reasonOf, type Log } from '#runtime';

/** Puts Nest's own messages in our log. Its list of modules and routes is only for debugging. */
export function nestLogger(log: Log): LoggerService {
  return {
    log: (message: unknown) => log.debug(reasonOf(message)),
    warn: (message: unknown) => log.warn(reasonOf(message)),
    error: (message: unknown) =>
      log.error({ stack: message instanceof Error ? message.stack : undefined }, reasonOf(message)),
  };
}
