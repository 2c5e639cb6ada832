import { connect, type Socket } from 'node:net';

const HEAD_START_MS = 250;
const MAX_AT_ONCE = 4;
const TCP_KEEP_ALIVE_MS = 60_000;

/**
 * Connects to whichever address accepts first. Each gets a head start on the next, and stays in the race
 * after it. Node's `autoSelectFamily` gives up on it instead, which fails receivers that are merely far away.
 */
export function connectToAny(
  addresses: readonly string[],
  port: number,
  signal: AbortSignal,
): Promise<Socket> {
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    const untried = [...addresses];
    const racing = new Set<Socket>();
    let headStart: NodeJS.Timeout | undefined;
    let firstError: Error | undefined;

    function endRace(): void {
      clearTimeout(headStart);
      signal.removeEventListener('abort', onAbort);
      for (const socket of racing) socket.destroy();
      racing.clear();
    }

    function fail(error: Error): void {
      endRace();
      reject(error);
    }

    function onAbort(): void {
      fail(signal.reason as Error);
    }

    function tryNext(): void {
      clearTimeout(headStart);
      const host = untried.shift();
      if (host === undefined) return;
      const socket = connect({
        host,
        port,
        noDelay: true,
        keepAlive: true,
        keepAliveInitialDelay: TCP_KEEP_ALIVE_MS,
      });
      racing.add(socket);
      socket.once('connect', () => {
        racing.delete(socket);
        endRace();
        resolve(socket);
      });
      socket.on('error', (error) => {
        if (!racing.delete(socket)) return;
        firstError ??= error;
        tryNext();
        if (racing.size === 0) fail(firstError);
      });
      if (untried.length > 0 && racing.size < MAX_AT_ONCE) headStart = setTimeout(tryNext, HEAD_START_MS);
    }

    signal.addEventListener('abort', onAbort);
    tryNext();
  });
}
