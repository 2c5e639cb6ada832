import { OAUTH_DIAGNOSES } from './oauth-diagnoses.js';
import { SERVICE_DIAGNOSES } from './service-diagnoses.js';

export type Words = [summary: string, advice: string];

const NOT_YOURS = 'The receiver is not at fault. Tell whoever runs this service, then retry.';
const OPEN_FIREWALL =
  "Check the URL's host and port, and that the server is up and its firewall lets the request in.";
const RENEW = 'Renew it, then retry.';
const TRUST =
  "Use a certificate from a public authority, or add your own authority to the endpoint's TLS settings, then retry.";
const GIVE_CERTIFICATE =
  "Put a client certificate that the receiver trusts in the endpoint's TLS settings, or stop requiring one, then retry.";
const REPLACE_CERTIFICATE = "Put a new one in the endpoint's TLS settings, then retry.";
const SERVE_VALID = 'Serve one that is valid now, or wait until this one is, then retry.';
const CHECK_RECORDS =
  "Check that the host's DNS records hold the right addresses, and that the server is up.";

const PROXY_BROKEN: Words = ["The sender's proxy is not working, so nothing was sent.", NOT_YOURS];
const PROXY_CANNOT_REACH: Words = ["The sender's proxy could not connect to the receiver.", OPEN_FIREWALL];

/** Every failure code, with what it means. A name in braces stands for one of the failure's details, or its message. */
export const FAILURE_DIAGNOSES = {
  'internal.undecryptable': ['The request could not be signed, so nothing was sent.', NOT_YOURS],
  'internal.error': ['The request could not be prepared, so nothing was sent.', NOT_YOURS],
  'transform.script': [
    '{message}',
    "Nothing was sent. Correct the endpoint's script, then retry: a delivery that was never sent takes the new script.",
  ],
  'transform.version': ['{message}', NOT_YOURS],
  'transform.cancelled': [
    "The endpoint's script cancelled this delivery, so nothing was sent.",
    'If such events should be sent, change the script. That affects later events only.',
  ],
  'blocked.private_address': [
    'The URL leads to {address}, which is not a public address, so nothing was sent.',
    'Use a URL that can be reached from the internet, or ask whoever runs this service to allow that network.',
  ],
  'blocked.plain_http': [
    'Plain HTTP is not allowed to this address, so nothing was sent.',
    'Change the URL to https://, then retry.',
  ],
  'blocked.bad_url': ['{message}', "Correct the endpoint's URL, then retry."],
  'blocked.unverified': [
    'The URL is not verified yet, so nothing was sent.',
    'Have the receiver echo the challenge, then verify the endpoint.',
  ],
  'dns.proxy': PROXY_BROKEN,
  'dns.no_address': [
    'DNS has no address for the host in the URL.',
    'Check its spelling, and that it has a public A or AAAA record, then retry.',
  ],
  'dns.failed': [
    'The DNS lookup of {host} failed.',
    "Check that the domain's name servers answer, and that it has not expired.",
  ],
  'timeout.tunnel': PROXY_CANNOT_REACH,
  'timeout.proxy': PROXY_BROKEN,
  'timeout.dns': [
    'DNS gave no answer for the host within {timeout}.',
    "Check that the domain's name servers answer.",
  ],
  'timeout.connect': ['No connection could be made within {timeout}.', OPEN_FIREWALL],
  'timeout.tls': [
    'The server took the connection, but did not finish the TLS handshake within {timeout}.',
    'Check that this port serves HTTPS, and that the server is not overloaded.',
  ],
  'timeout.answer': [
    'The receiver did not answer within {timeout}.',
    "Answer as soon as the event is stored and do slow work afterwards, or raise the endpoint's timeout. The event may have been processed, so deduplicate by its id.",
  ],
  'timeout.ack': [
    'A consumer fetched this delivery, and did not acknowledge it in time.',
    "Acknowledge each delivery once it is handled, or raise the endpoint's timeout.",
  ],

  'tls.proxy': PROXY_BROKEN,
  'tls.bad_settings': ["The endpoint's {problem}.", "Replace the endpoint's TLS settings, then retry."],
  'tls.expired_on': ['The certificate of {host} expired on {date}.', RENEW],
  'tls.chain_expired_on': [
    'A certificate in the chain of {host} expired on {date}.',
    "Install your authority's current chain on the server, and in the endpoint's TLS settings if it is there, then retry.",
  ],
  'tls.expired': ['The certificate of {host} has expired.', RENEW],
  'tls.not_valid_yet': ['The certificate of {host} is not valid yet.', SERVE_VALID],
  'tls.not_valid_until': ['The certificate of {host} is not valid until {date}.', SERVE_VALID],
  'tls.chain_not_valid_until': [
    'A certificate in the chain of {host} is not valid until {date}.',
    'Serve a chain that is valid now, or wait until this one is, then retry.',
  ],
  'tls.self_signed': ['The certificate of {host} is self-signed.', TRUST],
  'tls.untrusted': [
    'The certificate of {host} is from an authority that is not trusted.',
    `${TRUST} If its root is trusted already, the server's chain lacks an intermediate certificate.`,
  ],
  'tls.wrong_name': [
    'The certificate of {host} is for another name.',
    'Serve a certificate that covers this host, or put a host that it covers in the URL, then retry.',
  ],
  'tls.incomplete_chain': [
    'The certificate of {host} does not lead to a trusted authority.',
    "Serve the full chain, with its intermediate certificates, then retry. If a private root signed the certificate directly, check that the endpoint's TLS settings hold that root.",
  ],
  'tls.client_expired': [
    "{host} says that the endpoint's client certificate has expired.",
    REPLACE_CERTIFICATE,
  ],
  'tls.client_revoked': [
    "{host} says that the endpoint's client certificate is revoked.",
    REPLACE_CERTIFICATE,
  ],
  'tls.handshake_refused': [
    '{host} refused the TLS handshake.',
    "Check that it offers TLS 1.2 or later with a current cipher. If it requires a client certificate, put one in the endpoint's TLS settings.",
  ],
  'tls.client_required': ['{host} requires a client certificate.', GIVE_CERTIFICATE],
  'tls.client_invalid': ['{host} requires a valid client certificate.', GIVE_CERTIFICATE],
  'tls.client_refused': ["{host} did not accept the endpoint's client certificate.", GIVE_CERTIFICATE],
  'tls.client_hung_up': [
    "{host} probably did not accept the endpoint's client certificate.",
    GIVE_CERTIFICATE,
  ],
  'tls.failed': [
    'No secure connection could be made to {host}.',
    'Check that this port serves HTTPS and not plain HTTP, with TLS 1.2 or later and a valid certificate.',
  ],
  'connection.proxy_cannot_reach': PROXY_CANNOT_REACH,
  'connection.proxy_denied': [
    "The sender's proxy did not let the request through.",
    'Check that the URL is public. If it is, ask whoever runs this service to allow it, then retry.',
  ],
  'connection.proxy': PROXY_BROKEN,
  'connection.sender_closed': [
    'The sender was stopping, and cut the attempt short.',
    'The receiver is not at fault. Retry.',
  ],
  'connection.caller_left': [
    'Whoever asked for this test left before the answer came, which ended it.',
    'Send another test, and wait for its result.',
  ],
  'connection.bad_header': [
    'The request has a header that HTTP does not allow, so nothing was sent.',
    "Correct the endpoint's custom headers or format, then retry.",
  ],
  'connection.refused': [
    'The server refused the connection.',
    'Check that the receiver is running, and listens on the port in the URL, then retry.',
  ],
  'connection.closed': [
    'The receiver closed the connection without answering.',
    'Look in its logs for a crash or a restart, and check any proxy in front of it. The event may have been processed, so deduplicate by its id.',
  ],
  'connection.host_unreachable': ["The receiver's host could not be reached.", CHECK_RECORDS],
  'connection.network_unreachable': ["The receiver's network could not be reached.", CHECK_RECORDS],
  'connection.headers_too_large': [
    "The headers of the receiver's answer are too large.",
    'Answer with fewer or smaller headers. Cookies are never sent back, so leave them out.',
  ],
  'connection.not_http': [
    "The receiver's answer is not valid HTTP.",
    "Check that the URL's scheme and port are those of an HTTP/1.1 server.",
  ],
  'connection.failed': ['The connection to the receiver failed.', OPEN_FIREWALL],
  'http.batch_refused': [
    'The receiver refused a batch of {events} events that held this one.',
    'It goes again at once in a smaller batch, until the event that the receiver refuses is alone.',
  ],
  ...OAUTH_DIAGNOSES,
  ...SERVICE_DIAGNOSES,
} satisfies Record<string, Words>;
