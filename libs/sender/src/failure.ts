import type { Answer, FailureKind } from '#core';
import type { TlsSettings } from './tls-settings.js';

/** Why a request got no answer, in one sentence that is safe to store and to show. `diagnose` goes by its wording. */
export class SendFailure extends Error {
  constructor(
    readonly kind: FailureKind,
    message: string,
  ) {
    super(message);
  }
}

/** A handshake's error, told more exactly than Node does. Its message completes "example.com …". */
export class CertificateFault extends Error {
  constructor(
    message: string,
    readonly code: string | undefined,
  ) {
    super(message);
  }
}

const CLOSED_BY_PEER = new Set(['ECONNRESET', 'EPIPE', 'UND_ERR_SOCKET']);

const CLOSED_EARLY = 'The receiver closed the connection without answering';
const BAD_HEADER = 'The request has a header that cannot be sent';
const INCOMPLETE_CHAIN = 'has an incomplete or untrusted certificate chain';
const UNTRUSTED = 'has a certificate from an issuer that is not trusted';

const CONNECTION_CAUSES: Partial<Record<string, string>> = {
  ECONNREFUSED: 'The connection was refused',
  ECONNRESET: 'The connection was reset',
  EHOSTUNREACH: 'The host is unreachable',
  ENETUNREACH: 'The network is unreachable',
  EPIPE: CLOSED_EARLY,
  UND_ERR_SOCKET: CLOSED_EARLY,
  UND_ERR_INVALID_ARG: BAD_HEADER,
  UND_ERR_NOT_SUPPORTED: BAD_HEADER,
};

const TLS_CAUSES: Partial<Record<string, string>> = {
  CERT_HAS_EXPIRED: 'has an expired certificate',
  CERT_NOT_YET_VALID: 'has a certificate that is not valid yet',
  DEPTH_ZERO_SELF_SIGNED_CERT: 'has a self-signed certificate',
  ERR_TLS_CERT_ALTNAME_INVALID: 'has a certificate for another name',
  SELF_SIGNED_CERT_IN_CHAIN: UNTRUSTED,
  UNABLE_TO_GET_ISSUER_CERT: UNTRUSTED,
  UNABLE_TO_GET_ISSUER_CERT_LOCALLY: UNTRUSTED,
  UNABLE_TO_VERIFY_LEAF_SIGNATURE: INCOMPLETE_CHAIN,
};

const REFUSED_CERTIFICATE = 'did not accept the client certificate';

/** By the end of the error's code, whose start differs between versions of OpenSSL. */
const TLS_ALERTS: Partial<Record<string, string>> = {
  ACCESS_DENIED: REFUSED_CERTIFICATE,
  BAD_CERTIFICATE: 'requires a valid client certificate',
  CERTIFICATE_EXPIRED: 'says that the client certificate has expired',
  CERTIFICATE_REQUIRED: 'requires a client certificate',
  CERTIFICATE_REVOKED: 'says that the client certificate is revoked',
  CERTIFICATE_UNKNOWN: REFUSED_CERTIFICATE,
  HANDSHAKE_FAILURE: 'refused the TLS handshake, and may require a client certificate or another cipher',
  UNKNOWN_CA: REFUSED_CERTIFICATE,
  UNSUPPORTED_CERTIFICATE: REFUSED_CERTIFICATE,
};

const PROXY_REFUSALS: Partial<Record<number, string>> = {
  403: 'does not allow a connection to the receiver',
  // Smokescreen answers 407 for a host that its rules deny.
  407: 'wants other credentials, or does not allow this receiver',
  502: 'could not reach the receiver',
  503: 'could not reach the receiver',
  504: 'timed out connecting to the receiver',
};

export function codeOf(error: unknown): string | undefined {
  const code = (error as { code?: unknown } | null | undefined)?.code;
  return typeof code === 'string' ? code : undefined;
}

export function isHangUp(error: unknown): boolean {
  return CLOSED_BY_PEER.has(codeOf(error) ?? '');
}

export function isTlsAlert(error: unknown): boolean {
  return codeOf(error)?.includes('_ALERT_') ?? false;
}

export function failedAnswer(error: unknown): Answer {
  const { kind, message } = error instanceof SendFailure ? error : connectionFailure(error);
  return { status: null, failure: kind, error: message, retryAfter: null, excerpt: null, truncated: false };
}

export function tlsFailure(peer: string, error: unknown): SendFailure {
  if (error instanceof SendFailure) return error;
  if (error instanceof CertificateFault) {
    return new SendFailure('tls', sentence(`${peer} ${error.message}`, error));
  }
  const code = codeOf(error) ?? '';
  const alert = code.split('_ALERT_')[1] ?? '';
  const cause = TLS_CAUSES[code] ?? TLS_ALERTS[alert] ?? 'did not complete the TLS handshake';
  return new SendFailure('tls', sentence(`${peer} ${cause}`, error));
}

export function incompleteChain(): CertificateFault {
  return new CertificateFault(INCOMPLETE_CHAIN, 'UNABLE_TO_VERIFY_LEAF_SIGNATURE');
}

/** Some receivers refuse a client certificate, or the lack of one, with no alert to say so. */
export function certificateHangUp({
  host,
  tls,
}: {
  host: string;
  tls: TlsSettings | undefined;
}): SendFailure {
  const cause = tls?.cert
    ? 'hung up on a new connection, and probably did not accept the client certificate'
    : 'asked for a client certificate, and hung up when it got none';
  return new SendFailure('tls', `${host} ${cause}.`);
}

/** Tenants read these, so they name neither the proxy's address nor its credentials. */
export function proxyFailure(cause: string, error: unknown): SendFailure {
  if (error instanceof SendFailure && error.kind === 'dns') {
    return new SendFailure('dns', 'The DNS lookup of the proxy failed.');
  }
  return new SendFailure('connection', sentence(`The proxy ${cause}`, error));
}

export function proxyRefusal(status: number): SendFailure {
  const cause = PROXY_REFUSALS[status] ?? 'refused to open a tunnel';
  return new SendFailure('connection', `The proxy ${cause} (HTTP ${status}).`);
}

export function dnsFailure(host: string, error: unknown): SendFailure {
  return new SendFailure('dns', sentence(`The DNS lookup of ${host} failed`, error));
}

export function notHttp(): SendFailure {
  return new SendFailure('connection', 'The answer is not valid HTTP.');
}

export function headersTooLarge(): SendFailure {
  return new SendFailure('connection', "The answer's headers are too large.");
}

function connectionFailure(error: unknown): SendFailure {
  if ((error as Partial<Error> | undefined)?.name === 'HTTPParserError') return notHttp();
  const cause = CONNECTION_CAUSES[codeOf(error) ?? ''] ?? 'The connection failed';
  return new SendFailure('connection', sentence(cause, error));
}

/** Only an error's code is quoted, since its message may hold parts of the request or the receiver's text. */
function sentence(cause: string, error: unknown): string {
  const code = codeOf(error);
  return code && !code.startsWith('UND_') ? `${cause} (${code}).` : `${cause}.`;
}
