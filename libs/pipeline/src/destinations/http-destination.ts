import {
  CHALLENGE_HEADER,
  basicAuthorization,
  batchOf,
  challengeIn,
  classifyAnswer,
  echoesOf,
  fitsInBatch,
  headOf,
  isTestId,
  isUnsettled,
  keptResponseHeaders,
  maskCustom,
  maskExcerpt,
  resultInBatch,
  scriptHeadersSent,
  signedHeaders,
  withHeaders,
  type AttemptReport,
  type Failure,
  type Header,
} from '#core';
import type { Tracing } from '#runtime';
import type { Sender } from '#sender';
import type { Endpoint } from '#store';
import type { Secrets } from './vault.js';
import type { Deadline } from './deadline.js';
import { postWithToken } from './oauth/post-with-token.js';
import type { TokenSource } from './oauth/token-source.js';
import type { OAuthTokens } from './oauth-tokens.js';
import { signersOf, type SignerAt } from './signers.js';
import type { Batch, Destination, FinishedDelivery } from './destination.js';

/** The headers whose values are never stored, and the text that is masked if an answer repeats it. */
interface Credentials {
  headers: Record<string, string> | null;
  echoes: string[];
}

interface PostOptions {
  signal: AbortSignal | undefined;
  /** In place of a whole timeout. */
  deadline?: Deadline;
  isSecondTry?: boolean;
}

const UNVERIFIED: Failure = {
  code: 'blocked.unverified',
  message: 'The URL has not echoed the challenge yet.',
};

/** POSTs each delivery, or each batch, to the endpoint's URL, signed. */
export class HttpDestination implements Destination {
  private readonly signerAt: SignerAt;
  private readonly credentials: Credentials;
  private readonly findTokens: (() => TokenSource) | undefined;

  constructor(
    private readonly endpoint: Endpoint,
    private readonly secrets: Secrets,
    private readonly options: { userAgent: string; timeoutMs: number },
    private readonly sender: Sender,
    tokens: OAuthTokens,
    private readonly tracing: Tracing,
  ) {
    const { auth, tls } = secrets;
    this.signerAt = signersOf(endpoint, secrets, options.userAgent);
    this.credentials = credentialsOf(secrets);
    if (auth?.type === 'oauth2') {
      const { id, tenant, url } = endpoint;
      this.findTokens = tokens.finderFor(id, {
        client: auth,
        tenant,
        receiverOrigin: new URL(url).origin,
        tls,
        ...options,
      });
    }
  }

  async send(batch: Batch<FinishedDelivery>, signal?: AbortSignal): Promise<AttemptReport[]> {
    const report = await this.attempt(this.joined(batch), signal);
    const result = resultInBatch(report.result, report.response?.status, batch.length);
    return batch.map(() => (result === report.result ? report : { ...report, result }));
  }

  headersAt(delivery: FinishedDelivery, time: number): Header[] {
    const { headers } = this.credentials;
    return maskCustom(this.headersOf(this.joined([delivery]), time, headers), headers);
  }

  /** A webhook with `batch` gets an array, even of one event. */
  private joined(batch: Batch<FinishedDelivery>): FinishedDelivery {
    const [first] = batch;
    if (!this.endpoint.batch || !fitsInBatch(first.shape) || challengeIn(first.message)) return first;
    const { id, body } = batchOf(batch.map(({ message, body }) => ({ id: message.id, body })));
    return { message: { ...first.message, id }, shape: null, body };
  }

  private attempt(delivery: FinishedDelivery, signal?: AbortSignal): Promise<AttemptReport> {
    const { endpoint, credentials, findTokens } = this;
    // A lane holds its deliveries meanwhile, so this is what stops a test send.
    if (endpoint.isUnverified && !challengeIn(delivery.message)) {
      return Promise.resolve(this.notSent(UNVERIFIED, Date.now()));
    }
    if (!findTokens) return this.post(delivery, credentials, { signal });
    return postWithToken(findTokens(), {
      timeoutMs: this.options.timeoutMs,
      isTest: isTestId(delivery.message.id),
      signal,
      notSent: (failure, startedAt) => this.notSent(failure, startedAt),
      post: (token, deadline, earlier) => {
        const headers = { ...credentials.headers, Authorization: token.authorization };
        const echoes = [...token.echoes, ...(earlier?.echoes ?? []), ...credentials.echoes];
        return this.post(
          delivery,
          { headers, echoes },
          { signal, deadline, isSecondTry: earlier !== undefined },
        );
      },
    });
  }

  private async post(
    delivery: FinishedDelivery,
    { headers: secretHeaders, echoes }: Credentials,
    { signal, deadline, isSecondTry = false }: PostOptions,
  ): Promise<AttemptReport> {
    const { endpoint, sender } = this;
    const { url, tenant } = endpoint;
    const { id, trace } = delivery.message;
    const startedAt = Date.now();
    const started = performance.now();
    const request = {
      url,
      headers: this.headersOf(delivery, startedAt, secretHeaders),
      body: delivery.body,
      timeoutMs: this.options.timeoutMs,
      tls: this.secrets.tls ?? undefined,
      tenant,
      signal,
    };
    const span = this.tracing.startAttempt?.(trace ?? null, {
      'hookline.tenant': tenant,
      'hookline.webhook_id': endpoint.id,
      'hookline.event_id': id,
      'server.address': new URL(url).hostname,
    });
    if (span) Object.assign(request.headers, span.headers);

    const answer = maskExcerpt(await (deadline?.send(sender, request) ?? sender.send(request)), echoes);
    span?.end(answer);
    const durationMs = Math.round(performance.now() - started);
    const result = classifyAnswer(answer, Date.now());
    // A report waits in memory to be stored, and the headers as they came can be long.
    const response = { ...answer, headers: undefined };
    // A success's headers are not stored, since they can be rebuilt, except just after a change to the endpoint.
    if (result.kind === 'delivered' && !isSecondTry && !isTestId(id) && !isUnsettled(endpoint, startedAt)) {
      return { url, startedAt, durationMs, result, response };
    }
    const exchange = {
      request: maskCustom(request.headers, secretHeaders),
      response: keptResponseHeaders(answer, secretHeaders, echoes),
    };
    return { url, startedAt, durationMs, result, response, exchange };
  }

  private notSent(failure: Failure, startedAt: number): AttemptReport {
    return {
      url: this.endpoint.url,
      startedAt,
      durationMs: Math.max(Date.now() - startedAt, 0),
      result: { kind: 'retry', failure, waitMs: 0 },
      // Without this, the API would rebuild the headers of a request that was never made.
      exchange: { request: [], response: null },
    };
  }

  private headersOf(
    { message, body, headers: ofScript }: FinishedDelivery,
    time: number,
    secretHeaders: Credentials['headers'],
  ): Record<string, string> {
    const { format, isUnverified } = this.endpoint;
    let headers = signedHeaders({ id: message.id, body }, this.signerAt(time), time);
    if (ofScript) {
      headers = withHeaders(headers, scriptHeadersSent(ofScript, format, Object.keys(secretHeaders ?? {})));
    }
    if (format?.type_header) headers[format.type_header] = headOf(message.body).type;
    if (secretHeaders) Object.assign(headers, secretHeaders);
    const challenge = isUnverified && challengeIn(message);
    return challenge ? withHeaders(headers, { [CHALLENGE_HEADER]: challenge }) : headers;
  }
}

/** With OAuth, the Authorization header is empty until a request has its token. */
function credentialsOf({ headers, auth }: Secrets): Credentials {
  const echoes = echoesOf(headers);
  if (!auth) return { headers, echoes };
  if (auth.type === 'oauth2') {
    return {
      headers: { ...headers, Authorization: '' },
      echoes: [...echoes, ...echoesOf({ secret: auth.client_secret })],
    };
  }
  const { username, password } = auth;
  const authorization = basicAuthorization(username, password);
  // Some services take a key as the user name, with no password.
  const own = echoesOf({ authorization, pair: `${username}:${password}`, secret: password || username });
  return { headers: { ...headers, Authorization: authorization }, echoes: [...echoes, ...own] };
}
