import type { Answer, Failure, FailureCode, FailureDetails } from '#core';
import type { TlsSettings } from './tls/tls-settings.js';

/** Why a request got no answer. Its message is one sentence that is safe to store and to show. */
export class SendFailure extends Error implements Failure {
  constructor(
    readonly code: FailureCode,
    message: string,
    readonly details?: FailureDetails,
  ) {
    super(message);
  }
}

/** A handshake's error, told more exactly than Node does. Its code is Node's. */
export class CertificateFault extends Error {
  constructor(
    readonly reason: Reason,
    readonly code: string,
    readonly details?: FailureDetails,
  ) {
    super(reason[1]);
  }
}

/** What a connection is doing. It completes the sentence "The attempt timed out while …". */
export type Stage = keyof typeof TIMEOUTS;
export type OnStage = (stage: Stage) => void;

/** For TLS and the proxy, the words complete a sentence that begins with the peer's name. */
type Reason = [code: FailureCode, words: string];

const CLOSED_BY_PEER = new Set(['ECONNRESET', 'EPIPE', 'UND_ERR_SOCKET']);

const TIMEOUTS = {
  'looking up the host': 'timeout.dns',
  connecting: 'timeout.connect',
  'connecting to the proxy': 'timeout.proxy',
  'waiting for the proxy to open a tunnel': 'timeout.tunnel',
  'negotiating TLS': 'timeout.tls',
  'waiting for an answer': 'timeout.answer',
} as const;

const CLOSED_EARLY: Reason = ['connection.closed', 'The receiver closed the connection without answering'];
const BAD_HEADER: Reason = ['connection.bad_header', 'The request has a header that cannot be sent'];
const UNTRUSTED: Reason = ['tls.untrusted', 'has a certificate from an issuer that is not trusted'];
const INCOMPLETE_CHAIN: Reason = ['tls.incomplete_chain', 'has an incomplete or untrusted certificate chain'];
const REFUSED_CERTIFICATE: Reason = ['tls.client_refused', 'did not accept the client certificate'];

const CONNECTION_ERRORS: Partial<Record<string, Reason>> = {
  ECONNREFUSED: ['connection.refused', 'The connection was refused'],
  ECONNRESET: ['connection.closed', 'The connection was reset'],
  EHOSTUNREACH: ['connection.host_unreachable', 'The host is unreachable'],
  ENETUNREACH: ['connection.network_unreachable', 'The network is unreachable'],
  EPIPE: CLOSED_EARLY,
  UND_ERR_SOCKET: CLOSED_EARLY,
  UND_ERR_INVALID_ARG: BAD_HEADER,
  UND_ERR_NOT_SUPPORTED: BAD_HEADER,
};

const TLS_ERRORS: Partial<Record<string, Reason>> = {
  CERT_HAS_EXPIRED: ['tls.expired', 'has an expired certificate'],
  CERT_NOT_YET_VALID: ['tls.not_valid_yet', 'has a certificate that is not valid yet'],
  DEPTH_ZERO_SELF_SIGNED_CERT: ['tls.self_signed', 'has a self-signed certificate'],
  ERR_TLS_CERT_ALTNAME_INVALID: ['tls.wrong_name', 'has a certificate for another name'],
  SELF_SIGNED_CERT_IN_CHAIN: UNTRUSTED,
  UNABLE_TO_GET_ISSUER_CERT: UNTRUSTED,
  UNABLE_TO_GET_ISSUER_CERT_LOCALLY: UNTRUSTED,
  UNABLE_TO_VERIFY_LEAF_SIGNATURE: INCOMPLETE_CHAIN,
};

/** By the end of the error's code, whose start differs between versions of OpenSSL. */
const TLS_ALERTS: Partial<Record<string, Reason>> = {
  ACCESS_DENIED: REFUSED_CERTIFICATE,
  BAD_CERTIFICATE: ['tls.client_invalid', 'requires a valid client certificate'],
  CERTIFICATE_EXPIRED: ['tls.client_expired', 'says that the client certificate has expired'],
  CERTIFICATE_REQUIRED: ['tls.client_required', 'requires a client certificate'],
  CERTIFICATE_REVOKED: ['tls.client_revoked', 'says that the client certificate is revoked'],
  CERTIFICATE_UNKNOWN: REFUSED_CERTIFICATE,
  HANDSHAKE_FAILURE: [
    'tls.handshake_refused',
    'refused the TLS handshake, and may require a client certificate or another cipher',
  ],
  UNKNOWN_CA: REFUSED_CERTIFICATE,
  UNSUPPORTED_CERTIFICATE: REFUSED_CERTIFICATE,
};

const PROXY_REFUSALS: Partial<Record<number, Reason>> = {
  403: ['connection.proxy_denied', 'does not allow a connection to the receiver'],
  // Smokescreen answers 407 for a host that its rules deny.
  407: ['connection.proxy_denied', 'wants other credentials, or does not allow this receiver'],
  502: ['connection.proxy_cannot_reach', 'could not reach the receiver'],
  503: ['connection.proxy_cannot_reach', 'could not reach the receiver'],
  504: ['connection.proxy_cannot_reach', 'timed out connecting to the receiver'],
};

/** The code that Node or undici gave the error. */
export function codeOf(error: unknown): string | undefined {
  if (error instanceof SendFailure) return undefined;
  const code = (error as { code?: unknown } | null | undefined)?.code;
  return typeof code === 'string' ? code : undefined;
}

export function isHangUp(error: unknown): boolean {
  return CLOSED_BY_PEER.has(codeOf(error) ?? '');
}

export function isTlsAlert(error: unknown): boolean {
  return codeOf(error)?.includes('_ALERT_') ?? false;
}

/** What an error in opening or using a socket means. */
export function failureOf(error: unknown): Failure {
  const { code, message, details } = error instanceof SendFailure ? error : connectionFailure(error);
  return { code, message, details };
}

export function failedAnswer(error: unknown): Answer {
  return {
    status: null,
    failure: failureOf(error),
    retryAfter: null,
    excerpt: null,
    truncated: false,
  };
}

export function timedOut(timeoutMs: number, stage: Stage): SendFailure {
  const timeout = `${timeoutMs} ms`;
  return new SendFailure(TIMEOUTS[stage], `The attempt timed out after ${timeout} while ${stage}.`, {
    timeout,
  });
}

export function tlsFailure(host: string, error: unknown): SendFailure {
  if (error instanceof SendFailure) return error;
  const fault = error instanceof CertificateFault ? error : undefined;
  const nodeCode = codeOf(error) ?? '';
  const known = fault?.reason ?? TLS_ERRORS[nodeCode] ?? TLS_ALERTS[nodeCode.split('_ALERT_')[1] ?? ''];
  const [code, words] = known ?? ['tls.failed', 'did not complete the TLS handshake'];
  return new SendFailure(code, sentence(`${host} ${words}`, error), { host, ...fault?.details });
}

export function incompleteChain(): CertificateFault {
  return new CertificateFault(INCOMPLETE_CHAIN, 'UNABLE_TO_VERIFY_LEAF_SIGNATURE');
}

/** Some receivers refuse a client certificate, or the lack of one, with no alert to say so. */
export function certificateHangUp({ host, tls }: { host: string; tls?: TlsSettings }): SendFailure {
  const [code, words]: Reason = tls?.cert
    ? [
        'tls.client_hung_up',
        'hung up on a new connection, and probably did not accept the client certificate',
      ]
    : ['tls.client_required', 'asked for a client certificate, and hung up when it got none'];
  return new SendFailure(code, `${host} ${words}.`, { host });
}

/** Tenants read these, so they name neither the proxy's address nor its credentials. */
export function proxyFailure(words: string, error: unknown): SendFailure {
  if (error instanceof SendFailure && error.code.startsWith('dns.')) {
    return new SendFailure('dns.proxy', 'The DNS lookup of the proxy failed.');
  }
  return new SendFailure('connection.proxy', sentence(`The proxy ${words}`, error));
}

export function proxyRefusal(status: number): SendFailure {
  const [code, words] = PROXY_REFUSALS[status] ?? ['connection.proxy', 'refused to open a tunnel'];
  return new SendFailure(code, `The proxy ${words} (HTTP ${status}).`);
}

export function dnsFailure(host: string, error: unknown): SendFailure {
  return new SendFailure('dns.failed', sentence(`The DNS lookup of ${host} failed`, error), { host });
}

export function senderClosed(): SendFailure {
  return new SendFailure('connection.sender_closed', 'The sender was closed.');
}

export function notHttp(): SendFailure {
  return new SendFailure('connection.not_http', 'The answer is not valid HTTP.');
}

export function headersTooLarge(): SendFailure {
  return new SendFailure('connection.headers_too_large', "The answer's headers are too large.");
}

function connectionFailure(error: unknown): SendFailure {
  if ((error as Partial<Error> | undefined)?.name === 'HTTPParserError') return notHttp();
  const [code, words] = CONNECTION_ERRORS[codeOf(error) ?? ''] ?? [
    'connection.failed',
    'The connection failed',
  ];
  return new SendFailure(code, sentence(words, error));
}

/** Only an error's code is quoted, since its message may hold parts of the request or the receiver's text. */
function sentence(cause: string, error: unknown): string {
  const code = codeOf(error);
  return code && !code.startsWith('UND_') ? `${cause} (${code}).` : `${cause}.`;
}
