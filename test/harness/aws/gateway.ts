// A loopback server that checks signatures as AWS does, which moto does not, and can fail in AWS's ways.
import { createHmac, hash } from 'node:crypto';
import { once } from 'node:events';
import { createServer, request as forward, type IncomingHttpHeaders, type IncomingMessage } from 'node:http';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { onCleanup } from '../cleanup.js';

export const KEY = { access_key_id: 'AKIATENANTEXAMPLE001', secret_access_key: 'the/secret+of-a-tenant' };

export interface AwsRequest {
  method: string;
  url: string;
  headers: IncomingHttpHeaders;
  body: string;
  keyId: string;
  region: string;
  service: string;
  /** Such as `SendMessageBatch`. */
  action: string;
}

export interface AwsResponse {
  status?: number;
  headers?: IncomingHttpHeaders;
  body?: string | object;
}

export type Responder = (request: AwsRequest) => AwsResponse | Promise<AwsResponse>;

/** An error in the form of the service that was called. */
export function awsError(
  { service }: AwsRequest,
  status: number,
  name: string,
  message = 'No.',
): AwsResponse {
  const error = `<Error><Code>${name}</Code><Message>${message}</Message></Error>`;
  if (service === 's3') return { status, body: error };
  if (service === 'sts') return { status, body: `<ErrorResponse>${error}</ErrorResponse>` };
  const headers = service === 'sqs' ? { 'x-amzn-query-error': `${name};Sender` } : {};
  return { status, headers, body: { __type: name, message } };
}

export function passTo(origin: string): Responder {
  return async ({ method, url, headers, body }) => {
    const sent = forward(`${origin}${url}`, { method, headers, agent: false }).end(body);
    const [response] = (await once(sent, 'response')) as [IncomingMessage];
    return {
      status: response.statusCode,
      headers: response.headers,
      body: (await buffer(response)).toString(),
    };
  };
}

export class Gateway {
  readonly requests: AwsRequest[] = [];
  /** By the ids of the keys that it accepts. */
  readonly secrets = new Map([[KEY.access_key_id, KEY.secret_access_key]]);
  private port = 0;
  private readonly server = createServer((incoming, response) => {
    this.answer(incoming).then(
      ({ status = 200, headers, body = '' }) =>
        response.writeHead(status, headers).end(typeof body === 'string' ? body : JSON.stringify(body)),
      () => response.destroy(),
    );
  });

  private constructor(private respond: Responder) {}

  static async start(respond: Responder): Promise<Gateway> {
    const gateway = new Gateway(respond);
    await gateway.listen();
    onCleanup(() => gateway.stop());
    return gateway;
  }

  get url(): string {
    return `http://127.0.0.1:${this.port}`;
  }

  /** Responds in another way, until what it returns is called. */
  override(respond: (request: AwsRequest, usual: Responder) => ReturnType<Responder>): () => void {
    const usual = this.respond;
    this.respond = (request) => respond(request, usual);
    return () => (this.respond = usual);
  }

  /** What it returns starts it again, on the same port. */
  async stop(): Promise<() => Promise<void>> {
    const closed = new Promise((resolve) => this.server.close(resolve));
    this.server.closeAllConnections();
    await closed;
    return () => this.listen();
  }

  private async listen(): Promise<void> {
    await once(this.server.listen(this.port, '127.0.0.1'), 'listening');
    this.port = (this.server.address() as AddressInfo).port;
  }

  private async answer(incoming: IncomingMessage): Promise<AwsResponse> {
    const { method = '', url = '', headers } = incoming;
    const body = (await buffer(incoming)).toString();
    const [keyId = '', , region = '', service = ''] = partOf(headers, 'Credential').split('/');
    const action = String(headers['x-amz-target'] ?? method).replace(/.*\./, '');
    const request = { method, url, headers, body, keyId, region, service, action };
    this.requests.push(request);
    if (partOf(headers, 'Signature') === signatureOf(request, this.secrets.get(keyId) ?? '')) {
      return this.respond(request);
    }
    return awsError(
      request,
      403,
      service === 'events' ? 'InvalidSignatureException' : 'SignatureDoesNotMatch',
    );
  }
}

function partOf({ authorization = '' }: IncomingHttpHeaders, name: string): string {
  return new RegExp(`${name}=([^,]+)`).exec(authorization)?.[1] ?? '';
}

/** Signature Version 4, of the request as it arrived. */
function signatureOf({ method, url, headers, body }: AwsRequest, secret: string): string {
  const [, ...scope] = partOf(headers, 'Credential').split('/');
  const signed = partOf(headers, 'SignedHeaders');
  const [path, query = ''] = url.split('?');
  const lines = signed.split(';').map((name) => `${name}:${String(headers[name]).replace(/ +/g, ' ')}\n`);
  const canonical = [method, path, query, lines.join(''), signed, hash('sha256', body)].join('\n');
  const text = ['AWS4-HMAC-SHA256', headers['x-amz-date'], scope.join('/'), hash('sha256', canonical)].join(
    '\n',
  );
  return [...scope, text]
    .reduce<Buffer>(
      (key, part) => createHmac('sha256', key).update(part).digest(),
      Buffer.from(`AWS4${secret}`),
    )
    .toString('hex');
}
