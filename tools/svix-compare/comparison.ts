import { Webhook } from 'svix';
import { until } from '../rig/until.js';
import { FieldComparer, type FieldDifference } from './field-comparer.js';
import type { Received, RecordingReceiver } from './receiver.js';
import type { RequestOptions, Response, Server } from './server.js';

const PATIENCE_MS = 20_000;

export interface Difference extends FieldDifference {
  call: string;
}

interface CallOptions extends RequestOptions {
  /** Fields of the response to keep, by the names that later requests use for them. */
  keep?: Record<string, string>;
  /** The call is repeated until this holds, since deliveries take time. */
  until?: (response: Response) => boolean;
}

interface DeliveryOptions {
  /** Such as `<message>`. */
  message: string;
  path: string;
  count?: number;
  /** Whether each of these verifies the last request is compared too. */
  secrets?: string[];
}

/** Makes each call of both servers, and collects how their responses differ. */
export class Comparison {
  readonly differences: Difference[] = [];
  /** The requests that Hookline accepted. */
  readonly accepted: string[] = [];
  count = 0;
  private readonly fields = new FieldComparer();

  constructor(
    private readonly svix: Server,
    private readonly hookline: Server,
    readonly receiver: RecordingReceiver,
  ) {}

  async call(name: string, request: string, options: CallOptions = {}): Promise<void> {
    const [svix, hookline] = await this.onBoth(async (server) => {
      let response = await server.send(request, options);
      const isSettled = async (): Promise<boolean> =>
        options.until?.((response = await server.send(request, options))) ?? true;
      if (options.until && !(await until(isSettled, PATIENCE_MS, 100))) this.gaveUp(name, server);
      for (const [as, field] of Object.entries(options.keep ?? {})) server.keep(as, response, field);
      return response;
    });
    if (hookline.status < 300) this.accepted.push(request);
    // The bodies of different statuses have nothing in common.
    if (svix.status === hookline.status) this.compare(name, svix.body, hookline.body, 'body');
    else this.compare(name, svix.status, hookline.status, 'status');
  }

  /** Tidies up after a call that only one server accepts. */
  async discard(request: string): Promise<void> {
    await this.onBoth((server) => server.send(request));
  }

  /** Compares what the receiver got from each server. */
  async delivery(name: string, { message, path, count = 1, secrets = [] }: DeliveryOptions): Promise<void> {
    const [svix, hookline] = await this.onBoth(async (server) => {
      const requests = (): Received[] => this.receiver.requestsFor(server.fill(message), path);
      if (!(await until(() => requests().length >= count, PATIENCE_MS))) this.gaveUp(name, server);
      const last = requests().at(-1);
      const verifiedBy = secrets.map((secret) => last && isSigned(last, server.fill(secret)));
      return { count: requests().length, body: last?.body, headers: last && headersOf(last), verifiedBy };
    });
    this.compare(name, svix, hookline, 'request');
  }

  private onBoth<T>(work: (server: Server) => Promise<T>): Promise<[T, T]> {
    return Promise.all([work(this.svix), work(this.hookline)]);
  }

  private compare(call: string, svix: unknown, hookline: unknown, root: string): void {
    this.count++;
    this.differences.push(
      ...this.fields.compare(svix, hookline, [root]).map((found) => ({ call, ...found })),
    );
  }

  /** It counts even if both servers are late, since the call then shows nothing. */
  private gaveUp(call: string, server: Server): void {
    const [svix, hookline] = [this.svix, this.hookline].map((one) => (one === server ? 'never' : undefined));
    this.differences.push({ call, field: 'settled', svix, hookline });
  }
}

/** Hookline's own headers come on top of Svix's, and are left out. */
function headersOf({ headers }: Received): object {
  const compared = /^(x-(?!webhook-)|authorization$|content-type$|svix-id$)/;
  return Object.fromEntries(Object.entries(headers).filter(([name]) => compared.test(name)));
}

function isSigned({ body, headers }: Received, secret: string): boolean {
  try {
    new Webhook(secret).verify(body, headers as Record<string, string>);
    return true;
  } catch {
    return false;
  }
}
