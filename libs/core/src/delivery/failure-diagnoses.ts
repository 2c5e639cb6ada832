import type { Words } from './words.js';

/** `$1` and `$2` in the summary stand for the pattern's groups. */
type Rule = [pattern: RegExp, ...words: Words];

const NOT_YOURS = 'The receiver is not at fault. Tell whoever runs this service, then retry.';
const OPEN_FIREWALL =
  "Check the URL's host and port, and that the server is up and its firewall lets the request in.";
const RENEW = 'Renew it, then retry.';
const TRUST =
  "Use a certificate from a public authority, or add your own authority to the endpoint's TLS settings, then retry.";
const GIVE_CERTIFICATE =
  "Put a client certificate that the receiver trusts in the endpoint's TLS settings, or stop requiring one, then retry.";

const ON_THE_SENDING_SIDE: Rule[] = [
  [
    /^The proxy (could not reach|timed out connecting to) the receiver|while waiting for the proxy/,
    "The sender's proxy could not connect to the receiver.",
    OPEN_FIREWALL,
  ],
  [
    /^The proxy .*does not allow/,
    "The sender's proxy did not let the request through.",
    'Check that the URL is public. If it is, ask whoever runs this service to allow it, then retry.',
  ],
  [
    /^The proxy |^The DNS lookup of the proxy|while connecting to the proxy/,
    "The sender's proxy is not working, so nothing was sent.",
    NOT_YOURS,
  ],
  [
    /^The sender was closed/,
    'The sender was stopping, and cut the attempt short.',
    'The receiver is not at fault. Retry.',
  ],
  [/secret could not be decrypted/, 'The request could not be signed, so nothing was sent.', NOT_YOURS],
  [
    /^The request has a header that cannot be sent/,
    'The request has a header that HTTP does not allow, so nothing was sent.',
    "Correct the endpoint's custom headers or format, then retry.",
  ],
  [/^The endpoint's (.*)\.$/, "The endpoint's $1.", "Replace the endpoint's TLS settings, then retry."],
];

const BLOCKED: Rule[] = [
  [
    /^The address (\S+) is not public/,
    'The URL leads to $1, which is not a public address, so nothing was sent.',
    'Use a URL that can be reached from the internet, or ask whoever runs this service to allow that network.',
  ],
  [
    /^Plain HTTP /,
    'Plain HTTP is not allowed to this address, so nothing was sent.',
    'Change the URL to https://, then retry.',
  ],
  [/^((?:The URL|Port 0) .*)/, '$1', "Correct the endpoint's URL, then retry."],
];

const DNS: Rule[] = [
  [
    /^DNS has no address|^The host has no address/,
    'DNS has no address for the host in the URL.',
    'Check its spelling, and that it has a public A or AAAA record, then retry.',
  ],
  [
    /^The DNS lookup of (\S+) failed/,
    'The DNS lookup of $1 failed.',
    "Check that the domain's name servers answer, and that it has not expired.",
  ],
];

const TIMEOUTS: Rule[] = [
  [
    /after (\d+ ms) while looking up/,
    'DNS gave no answer for the host within $1.',
    "Check that the domain's name servers answer.",
  ],
  [/after (\d+ ms) while connecting/, 'No connection could be made within $1.', OPEN_FIREWALL],
  [
    /after (\d+ ms) while negotiating TLS/,
    'The server took the connection, but did not finish the TLS handshake within $1.',
    'Check that this port serves HTTPS, and that the server is not overloaded.',
  ],
  [
    /after (\d+ ms) while waiting for an answer/,
    'The receiver did not answer within $1.',
    "Answer as soon as the event is stored and do slow work afterwards, or raise the endpoint's timeout. The event may have been processed, so deduplicate by its id.",
  ],
];

const TLS: Rule[] = [
  [/^(\S+) has a certificate that expired on (\d+ \w+ \d+)/, 'The certificate of $1 expired on $2.', RENEW],
  [
    /^(\S+) has a certificate in its chain that expired on (\d+ \w+ \d+)/,
    'A certificate in the chain of $1 expired on $2.',
    "Install your authority's current chain on the server, and in the endpoint's TLS settings if it is there, then retry.",
  ],
  [/^(\S+) has an expired certificate/, 'The certificate of $1 has expired.', RENEW],
  [
    /^(\S+) has a certificate that is not valid (yet|until \d+ \w+ \d+)/,
    'The certificate of $1 is not valid $2.',
    'Serve one that is valid now, or wait until this one is, then retry.',
  ],
  [
    /^(\S+) has a certificate in its chain that is not valid (until \d+ \w+ \d+)/,
    'A certificate in the chain of $1 is not valid $2.',
    'Serve a chain that is valid now, or wait until this one is, then retry.',
  ],
  [/^(\S+) has a self-signed certificate/, 'The certificate of $1 is self-signed.', TRUST],
  [
    /^(\S+) has a certificate from an issuer/,
    'The certificate of $1 is from an authority that is not trusted.',
    `${TRUST} If its root is trusted already, the server's chain lacks an intermediate certificate.`,
  ],
  [
    /^(\S+) has a certificate for another name/,
    'The certificate of $1 is for another name.',
    'Serve a certificate that covers this host, or put a host that it covers in the URL, then retry.',
  ],
  [
    /^(\S+) has an incomplete or untrusted/,
    'The certificate of $1 does not lead to a trusted authority.',
    "Serve the full chain, with its intermediate certificates, then retry. If a private root signed the certificate directly, check that the endpoint's TLS settings hold that root.",
  ],
  [
    /^(\S+) says that the client certificate (has expired|is revoked)/,
    "$1 says that the endpoint's client certificate $2.",
    "Put a new one in the endpoint's TLS settings, then retry.",
  ],
  [
    /^(\S+) refused the TLS handshake/,
    '$1 refused the TLS handshake.',
    "Check that it offers TLS 1.2 or later with a current cipher. If it requires a client certificate, put one in the endpoint's TLS settings.",
  ],
  [
    /^(\S+) (?:requires|asked for) a (valid |)client certificate/,
    '$1 requires a $2client certificate.',
    GIVE_CERTIFICATE,
  ],
  [
    /^(\S+) .*?(probably |)did not accept the client certificate/,
    "$1 $2did not accept the endpoint's client certificate.",
    GIVE_CERTIFICATE,
  ],
  [
    /^(\S+) did not complete the TLS handshake/,
    'No secure connection could be made to $1.',
    'Check that this port serves HTTPS and not plain HTTP, with TLS 1.2 or later and a valid certificate.',
  ],
];

const CONNECTION: Rule[] = [
  [
    /^The connection was refused/,
    'The server refused the connection.',
    'Check that the receiver is running, and listens on the port in the URL, then retry.',
  ],
  [
    /^The connection was reset|^The receiver closed the connection/,
    'The receiver closed the connection without answering.',
    'Look in its logs for a crash or a restart, and check any proxy in front of it. The event may have been processed, so deduplicate by its id.',
  ],
  [
    /^The (host|network) is unreachable/,
    "The receiver's $1 could not be reached.",
    "Check that the host's DNS records hold the right addresses, and that the server is up.",
  ],
  [
    /^The answer's headers are too large/,
    "The headers of the receiver's answer are too large.",
    'Answer with fewer or smaller headers. Cookies are never sent back, so leave them out.',
  ],
  [
    /^The answer is not valid HTTP/,
    "The receiver's answer is not valid HTTP.",
    "Check that the URL's scheme and port are those of an HTTP/1.1 server.",
  ],
  [/^The connection failed/, 'The connection to the receiver failed.', OPEN_FIREWALL],
];

const RULES = [...ON_THE_SENDING_SIDE, ...BLOCKED, ...DNS, ...TIMEOUTS, ...TLS, ...CONNECTION];

const ADVICE_FOR_UNKNOWN_FAILURE = 'Send a test to see whether it still happens, then retry.';

/** Goes by the sender's sentence, since a delivery keeps nothing else of a failure. */
export function diagnoseFailure(error: string): Words {
  for (const [pattern, summary, advice] of RULES) {
    const groups = pattern.exec(error);
    if (groups) {
      return [summary.replace(/\$(\d)/g, (_, place: string) => groups[Number(place)] ?? ''), advice];
    }
  }
  return [error, ADVICE_FOR_UNKNOWN_FAILURE];
}
