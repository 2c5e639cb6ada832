import type { Failure, FailureCode } from './failure.js';

/** The sentences that were stored before failures had codes. Never add to it. The first match counts. */
const SENTENCES: [FailureCode, RegExp][] = [
  [
    'connection.proxy_cannot_reach',
    /^The proxy (could not reach|timed out connecting to) the receiver|while waiting for the proxy/,
  ],
  ['connection.proxy_denied', /^The proxy .*does not allow/],
  ['connection.proxy', /^The proxy |^The DNS lookup of the proxy|while connecting to the proxy/],
  ['connection.sender_closed', /^The sender was closed/],
  ['internal.undecryptable', /secret could not be decrypted/],
  ['connection.bad_header', /^The request has a header that cannot be sent/],
  ['tls.bad_settings', /^The endpoint's (?<problem>.*)\.$/],
  ['blocked.private_address', /^The address (?<address>\S+) is not public/],
  ['blocked.plain_http', /^Plain HTTP /],
  ['blocked.bad_url', /^(The URL|Port 0) /],
  ['dns.no_address', /^DNS has no address|^The host has no address/],
  ['dns.failed', /^The DNS lookup of (?<host>\S+) failed/],
  ['timeout.dns', /after (?<timeout>\d+ ms) while looking up/],
  ['timeout.connect', /after (?<timeout>\d+ ms) while connecting/],
  ['timeout.tls', /after (?<timeout>\d+ ms) while negotiating TLS/],
  ['timeout.answer', /after (?<timeout>\d+ ms) while waiting for an answer/],
  ['tls.expired_on', /^(?<host>\S+) has a certificate that expired on (?<date>\d+ \w+ \d+)/],
  [
    'tls.chain_expired_on',
    /^(?<host>\S+) has a certificate in its chain that expired on (?<date>\d+ \w+ \d+)/,
  ],
  ['tls.expired', /^(?<host>\S+) has an expired certificate/],
  ['tls.not_valid_yet', /^(?<host>\S+) has a certificate that is not valid yet/],
  ['tls.not_valid_until', /^(?<host>\S+) has a certificate that is not valid until (?<date>\d+ \w+ \d+)/],
  [
    'tls.chain_not_valid_until',
    /^(?<host>\S+) has a certificate in its chain that is not valid until (?<date>\d+ \w+ \d+)/,
  ],
  ['tls.self_signed', /^(?<host>\S+) has a self-signed certificate/],
  ['tls.untrusted', /^(?<host>\S+) has a certificate from an issuer/],
  ['tls.wrong_name', /^(?<host>\S+) has a certificate for another name/],
  ['tls.incomplete_chain', /^(?<host>\S+) has an incomplete or untrusted/],
  ['tls.client_expired', /^(?<host>\S+) says that the client certificate has expired/],
  ['tls.client_revoked', /^(?<host>\S+) says that the client certificate is revoked/],
  ['tls.handshake_refused', /^(?<host>\S+) refused the TLS handshake/],
  ['tls.client_required', /^(?<host>\S+) (requires|asked for) a client certificate/],
  ['tls.client_invalid', /^(?<host>\S+) requires a valid client certificate/],
  ['tls.client_refused', /^(?<host>\S+) did not accept the client certificate/],
  ['tls.client_hung_up', /^(?<host>\S+) .*probably did not accept the client certificate/],
  ['tls.failed', /^(?<host>\S+) did not complete the TLS handshake/],
  ['connection.refused', /^The connection was refused/],
  ['connection.closed', /^The connection was reset|^The receiver closed the connection/],
  ['connection.host_unreachable', /^The host is unreachable/],
  ['connection.network_unreachable', /^The network is unreachable/],
  ['connection.headers_too_large', /^The answer's headers are too large/],
  ['connection.not_http', /^The answer is not valid HTTP/],
  ['connection.failed', /^The connection failed/],
];

/** Only for a row that has an error and no code. */
export function uncodedFailure(message: string): Failure | undefined {
  for (const [code, pattern] of SENTENCES) {
    const match = pattern.exec(message);
    if (match) return { code, message, details: match.groups };
  }
  return undefined;
}
