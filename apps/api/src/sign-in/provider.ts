import { LRUCache } from 'lru-cache';
import type * as OpenId from 'openid-client';
import { HOUR, type OidcSettings } from '#core';
import { groupsIn, nameIn, printable, roleOf, type Claims } from './claims.js';
import { SignInRefusal } from './refusal-page.js';

const TIMEOUT_SECONDS = 10;

/** What ties the provider's response to the browser that asked for it. */
export interface Checks {
  state: string;
  nonce: string;
  verifier: string;
}

export interface Person {
  subject: string;
  name: string;
  groups: string[];
}

const loadClient = (): Promise<typeof OpenId> => import('openid-client');

/** The operator's OIDC provider. Nothing is loaded or asked of it until someone signs in. */
export class Provider {
  /** A failed discovery is not kept, and calls that come during one share it. */
  private readonly discovered = new LRUCache<string, OpenId.Configuration>({
    max: 1,
    ttl: HOUR,
    fetchMethod: (issuer) => this.discover(issuer),
  });

  constructor(private readonly oidc: OidcSettings) {}

  /** Where to send the browser. `asksAgain` lets someone choose another account. */
  async authorizationUrl(redirectUri: string, checks: Checks, asksAgain: boolean): Promise<string> {
    const [client, config] = await this.connect();
    // Some providers send groups only for this scope, and others reject a scope that they do not know.
    const groups = config.serverMetadata().scopes_supported?.includes('groups') ? ['groups'] : [];
    const scopes = new Set(['openid', ...(this.oidc.scopes ?? ['email', 'profile', ...groups])]);
    return client.buildAuthorizationUrl(config, {
      redirect_uri: redirectUri,
      scope: [...scopes].join(' '),
      state: checks.state,
      nonce: checks.nonce,
      code_challenge: await client.calculatePKCECodeChallenge(checks.verifier),
      code_challenge_method: 'S256',
      ...(asksAgain && { prompt: 'login' }),
    }).href;
  }

  /** Exchanges the code in `callback`, and checks the ID token's signature, issuer, audience, expiry and nonce. */
  async personFor(callback: URL, { state, nonce, verifier }: Checks): Promise<Person> {
    const [client, config] = await this.connect();
    try {
      const tokens = await client.authorizationCodeGrant(config, callback, {
        expectedState: state,
        expectedNonce: nonce,
        pkceCodeVerifier: verifier,
      });
      const idToken = tokens.claims();
      if (!idToken) throw new Error('there is no ID token');
      const groupsOf = (claims: Claims): string[] => groupsIn(claims, this.oidc.groupsClaim);
      const hasRole = roleOf(groupsOf(idToken), this.oidc) !== undefined;
      let userInfo: Claims = {};
      if (!(hasRole && idToken.email) && config.serverMetadata().userinfo_endpoint) {
        userInfo = await client
          .fetchUserInfo(config, tokens.access_token, idToken.sub)
          .catch((error: unknown) => {
            // A better name is not worth a failed sign-in.
            if (hasRole) return {};
            throw error;
          });
      }
      return {
        subject: printable(idToken.sub),
        name: nameIn({ ...userInfo, ...idToken }),
        groups: hasRole ? groupsOf(idToken) : [...groupsOf(idToken), ...groupsOf(userInfo)],
      };
    } catch (error) {
      throw new SignInRefusal(kindOf(error, client), causesOf(error));
    }
  }

  private async connect(): Promise<[typeof OpenId, OpenId.Configuration]> {
    try {
      return [await loadClient(), await this.discovered.forceFetch(this.oidc.issuer)];
    } catch (error) {
      throw new SignInRefusal('provider_unavailable', causesOf(error));
    }
  }

  private async discover(issuer: string): Promise<OpenId.Configuration> {
    const client = await loadClient();
    const { clientId, clientSecret } = this.oidc;
    // In the body if possible, since providers disagree on how a Basic header is encoded.
    const authenticate: OpenId.ClientAuth = (server, ...request) => {
      const takesPost = server.token_endpoint_auth_methods_supported?.includes('client_secret_post');
      (takesPost ? client.ClientSecretPost : client.ClientSecretBasic)(clientSecret)(server, ...request);
    };
    // eslint-disable-next-line @typescript-eslint/no-deprecated -- The settings allow plain HTTP only on this machine.
    const plainHttp = issuer.startsWith('http:') ? [client.allowInsecureRequests] : [];
    const discoverAt = (url: string): Promise<OpenId.Configuration> =>
      client.discovery(new URL(url), clientId, undefined, authenticate, {
        timeout: TIMEOUT_SECONDS,
        execute: [client.enableNonRepudiationChecks, ...plainHttp],
      });
    return discoverAt(issuer).catch((error: unknown) => {
      // Some providers' issuers end in a slash.
      if (codeOf(error) === 'OAUTH_JSON_ATTRIBUTE_COMPARISON_FAILED') return discoverAt(`${issuer}/`);
      throw error;
    });
  }
}

const codeOf = (error: unknown): unknown => (error as { code?: unknown }).code;

const OUTAGE_CODES: unknown[] = [
  'OAUTH_TIMEOUT',
  'OAUTH_RESPONSE_IS_NOT_CONFORM',
  'OAUTH_RESPONSE_IS_NOT_JSON',
];

function kindOf(error: unknown, client: typeof OpenId): SignInRefusal['kind'] {
  const { AuthorizationResponseError, ResponseBodyError, WWWAuthenticateChallengeError } = client;
  const refusals = [AuthorizationResponseError, ResponseBodyError, WWWAuthenticateChallengeError];
  if (refusals.some((refusal) => error instanceof refusal)) return 'provider_refused';
  // `fetch` throws a TypeError when it cannot connect.
  if (error instanceof TypeError || OUTAGE_CODES.includes(codeOf(error))) return 'provider_unavailable';
  return codeOf(error) === 'OAUTH_JWT_TIMESTAMP_CHECK_FAILED' ? 'expired_token' : 'invalid_token';
}

/** Only messages and OAuth's error code, since the errors' other fields hold tokens. */
function causesOf(error: unknown): string {
  if (!(error instanceof Error)) return '';
  const { error: code } = error as { error?: unknown };
  const causes = [error.message, typeof code === 'string' ? code : '', causesOf(error.cause)];
  return printable(causes.filter(Boolean).join(': '));
}
