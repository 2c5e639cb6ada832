import { basicAuthorization, type Answer, type OAuthClient } from '#core';
import type { Sender, TlsSettings } from '#sender';
import { Deadline } from '../deadline.js';
import { grantOf, type Grant, type NoGrant } from './token-response.js';

/** All that a webhook's token requests depend on. */
export interface TokenOrder {
  client: OAuthClient;
  tenant: string;
  receiverOrigin: string;
  tls: TlsSettings | null;
  userAgent: string;
  timeoutMs: number;
}

/** One way for a client to say who it is. */
interface ClientProof {
  headers?: Record<string, string>;
  fields?: Record<string, string>;
}

/** The server knew the client by then, so another way of naming it would not help. */
const PAST_AUTHENTICATION = new Set(['invalid_scope', 'invalid_target']);
const UNKNOWN_AUTHORITY = new Set(['tls.self_signed', 'tls.untrusted', 'tls.incomplete_chain']);

/** Asks for tokens with the client credentials grant, and remembers how this server likes to be asked. */
export class TokenServer {
  /** The one that last worked is first. */
  private proofs: ClientProof[];
  private tls: TlsSettings | undefined;

  constructor(
    private readonly order: TokenOrder,
    private readonly sender: Pick<Sender, 'send'>,
  ) {
    const { client, receiverOrigin, tls } = order;
    this.proofs = proofsOf(client);
    // The client certificate was given for the receiver, so no other server is shown it.
    this.tls = new URL(client.token_url).origin === receiverOrigin ? (tls ?? undefined) : undefined;
  }

  /** Settles within the order's timeout, and never rejects. */
  async requestToken(): Promise<Grant> {
    const deadline = new Deadline(this.order.timeoutMs);
    const rejections: NoGrant[] = [];
    for (const proof of this.proofs) {
      const grant = grantOf(await this.post(proof, deadline), Date.now());
      if (!grant.failure) this.proofs = [proof, ...this.proofs.filter((other) => other !== proof)];
      if (!grant.failure || !mayBeAboutProof(grant)) return grant;
      rejections.push(grant);
    }
    return rejections.reduce((best, next) => (weightOf(next) > weightOf(best) ? next : best));
  }

  private async post(proof: ClientProof, deadline: Deadline): Promise<Answer> {
    const { client, tenant, userAgent, tls: ofWebhook } = this.order;
    const { tls } = this;
    const form = new URLSearchParams({ grant_type: 'client_credentials', ...proof.fields });
    if (client.scope) form.set('scope', client.scope);
    if (client.audience) form.set('audience', client.audience);
    const headers = {
      'Content-Type': 'application/x-www-form-urlencoded',
      Accept: 'application/json',
      'User-Agent': userAgent,
      ...proof.headers,
    };
    const body = Buffer.from(form.toString());
    const answer = await deadline.send(this.sender, {
      url: client.token_url,
      headers,
      body,
      tls,
      tenant,
      keepsBody: true,
    });

    // The webhook's own authorities take the place of the public ones, and its token server may be under either.
    if (tls || !ofWebhook?.ca || !UNKNOWN_AUTHORITY.has(answer.failure?.code ?? '')) return answer;
    this.tls = { ca: ofWebhook.ca };
    const second = await this.post(proof, deadline);
    if (second.failure) this.tls = undefined;
    return second;
  }
}

/** client_secret_basic, which form-encodes both parts; client_secret_post; and Basic for a server that does not decode. */
function proofsOf({ client_id, client_secret }: OAuthClient): ClientProof[] {
  const encoded = basicAuthorization(formEncoded(client_id), formEncoded(client_secret));
  const plain = basicAuthorization(client_id, client_secret);
  return [
    { headers: { Authorization: encoded } },
    { fields: { client_id, client_secret } },
    ...(plain === encoded ? [] : [{ headers: { Authorization: plain } }]),
  ];
}

function formEncoded(text: string): string {
  return new URLSearchParams({ '': text }).toString().slice('='.length);
}

function mayBeAboutProof({ failure: { code, details } }: NoGrant): boolean {
  return (
    ['oauth.credentials', 'oauth.rejected'].includes(code) && !PAST_AUTHENTICATION.has(details?.error ?? '')
  );
}

/** How much a rejection tells. A server that takes one proof calls the others malformed, or an unknown client's. */
function weightOf({ failure: { code, details } }: NoGrant): number {
  if (code === 'oauth.credentials') return 1;
  return details && details.error !== 'invalid_request' ? 2 : 0;
}
