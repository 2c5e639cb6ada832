import { createRequire } from 'node:module';
import { SECOND } from '#core';

interface RequestQueue {
  inflight: Map<number, { sentAt: number; requestTimeout: number; timeoutRequest: () => void }>;
  requestTimeoutIntervalId: NodeJS.Timeout;
  isConnected: () => boolean;
  destroy: () => void;
  scheduleRequestTimeoutCheck: (this: RequestQueue) => void;
}

/** Each of some twenty connections would wake the process ten times a second, to check a limit of 10 s. */
export function slowTimeoutChecks(): void {
  const { prototype } = createRequire(import.meta.url)('kafkajs/src/network/requestQueue') as {
    prototype: RequestQueue;
  };
  prototype.scheduleRequestTimeoutCheck = function () {
    this.destroy();
    this.requestTimeoutIntervalId = setInterval(() => {
      const overdue = [...this.inflight.values()].filter(
        (sent) => Date.now() > sent.sentAt + sent.requestTimeout,
      );
      for (const request of overdue) request.timeoutRequest();
      if (!this.isConnected()) this.destroy();
    }, SECOND);
  };
}
