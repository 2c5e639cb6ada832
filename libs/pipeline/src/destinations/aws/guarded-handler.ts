import { Readable } from 'node:stream';
import type { Sender } from '#sender';
import { KnownFailure } from './aws-failures.js';

/** As much of the SDK's request as its clients set here. */
interface SdkRequest {
  method: string;
  protocol: string;
  hostname: string;
  port?: number;
  path: string;
  query?: Record<string, string>;
  headers: Record<string, string>;
  body?: string | Uint8Array;
}

interface SdkResponse {
  statusCode: number;
  headers: Record<string, string>;
  body: Readable;
}

interface HandlerOptions {
  tenant?: string;
  timeoutMs: number;
  userAgent: string;
}

/** The SDK's `requestHandler`. It sends through the one guarded client, which follows no redirect. */
export class GuardedHandler {
  constructor(
    private readonly sender: Sender,
    private readonly options: HandlerOptions,
  ) {}

  async handle(
    request: SdkRequest,
    { abortSignal }: { abortSignal?: unknown } = {},
  ): Promise<{ response: SdkResponse }> {
    const { tenant, timeoutMs, userAgent } = this.options;
    const { method, body = '' } = request;
    const answer = await this.sender.send({
      url: urlOf(request),
      method,
      // The SDK's user agent would describe this machine. The header is not signed, so it can be replaced.
      headers: { ...request.headers, 'user-agent': userAgent },
      body:
        typeof body === 'string' ? Buffer.from(body) : Buffer.from(body.buffer, body.byteOffset, body.length),
      timeoutMs,
      tenant,
      signal: abortSignal as AbortSignal | undefined,
      keepsBody: true,
    });
    if (answer.failure) throw new KnownFailure(answer.failure);
    const headers = Object.entries(answer.headers ?? {}).map(
      ([name, value]) => [name, String(value)] as const,
    );
    return {
      response: {
        statusCode: answer.status ?? 0,
        headers: Object.fromEntries(headers),
        body: Readable.from(answer.excerpt ?? []),
      },
    };
  }
}

function urlOf({ protocol, hostname, port, path, query = {} }: SdkRequest): string {
  const search = new URLSearchParams(query).toString();
  return `${protocol}//${hostname}${port ? `:${port}` : ''}${path}${search && `?${search}`}`;
}
