import http from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { onCleanup } from '../harness/index.js';

const PROBE_INTERVAL_MS = 250;
const FAILURES_TO_REMOVE = 2;

/** Spreads requests over the ready processes, on connections that it keeps alive. It never sends one again. */
export class LoadBalancer {
  /** What unready processes have said. */
  readonly complaints = new Set<string>();
  private readonly ready = new Set<string>();
  private readonly agent = new http.Agent({ keepAlive: true });
  private turn = 0;
  private isClosed = false;

  constructor() {
    onCleanup(() => {
      this.isClosed = true;
      this.agent.destroy();
    });
  }

  add(url: string): void {
    this.ready.add(url);
    void this.watch(url);
  }

  /** Gives the status, or the error of the connection. */
  post(path: string, key: string, body: unknown): Promise<number | string> {
    const url = [...this.ready][this.turn++ % this.ready.size];
    if (!url) return Promise.resolve(`no process is ready: ${[...this.complaints].join()}`);
    const options = { method: 'POST', agent: this.agent, headers: { authorization: `Bearer ${key}` } };
    return new Promise((resolve) => {
      http
        .request(url + path, options, (response) =>
          response.resume().on('end', () => resolve(response.statusCode!)),
        )
        .on('error', (error) => resolve(error.message))
        .end(JSON.stringify(body));
    });
  }

  private async watch(url: string): Promise<void> {
    for (let failures = 0; !this.isClosed;) {
      const response = await fetch(`${url}/health/ready`).catch(() => undefined);
      const body = await response?.text().catch(String);
      if (response && !response.ok) this.complaints.add(String(body));
      failures = response?.ok ? 0 : failures + 1;
      if (failures === 0) this.ready.add(url);
      if (failures >= FAILURES_TO_REMOVE) this.ready.delete(url);
      await sleep(PROBE_INTERVAL_MS);
    }
  }
}
