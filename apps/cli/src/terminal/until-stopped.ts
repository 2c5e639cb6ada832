import { untilStopSignal } from '../serve/stop-signal.js';
import { outputClosed } from './output.js';

/** For a command that runs until it is told to stop: aborted by Ctrl-C, SIGTERM or a closed pipe. */
export function untilStopped(): AbortSignal {
  const stopping = new AbortController();
  const stop = (): void => stopping.abort();
  void untilStopSignal().then(stop);
  outputClosed.addEventListener('abort', stop);
  return stopping.signal;
}
