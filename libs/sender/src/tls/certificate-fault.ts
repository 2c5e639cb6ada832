import type { PeerCertificate, TLSSocket } from 'node:tls';
import { CertificateFault, incompleteChain } from '../failure.js';

const DAY_FORMAT = new Intl.DateTimeFormat('en-GB', { dateStyle: 'long', timeZone: 'UTC' });

/** Node's type claims an issuer for every certificate, which an incomplete chain lacks. */
type Certificate = PeerCertificate & { issuerCertificate?: Certificate };

/** Node has no public way to get the result of verification before it closes the socket. */
type Verifying = TLSSocket & { ssl?: { verifyError?: () => { code?: string } | null } };

/**
 * Why the handshake is about to be refused, where the certificates tell more than Node's error will. Call it on
 * 'secure', since Node discards them when it refuses them. It does not change whether they are accepted.
 */
export function findCertificateFault(socket: Verifying): CertificateFault | undefined {
  const code = socket.ssl?.verifyError?.()?.code;
  if (code === 'CERT_HAS_EXPIRED' || code === 'CERT_NOT_YET_VALID') return badDates(socket, code);
  // With an endpoint's own authorities, OpenSSL gives a missing intermediate the code of an unknown root.
  if (code === 'UNABLE_TO_GET_ISSUER_CERT_LOCALLY' && chainOf(socket).length === 1) return incompleteChain();
  return undefined;
}

function badDates(socket: TLSSocket, code: string): CertificateFault | undefined {
  const isExpired = code === 'CERT_HAS_EXPIRED';
  const limits = chainOf(socket).map(({ valid_from, valid_to }) =>
    Date.parse(isExpired ? valid_to : valid_from),
  );
  const now = Date.now();
  const atFault = limits.find((limit) => (isExpired ? limit <= now : limit > now));
  if (atFault === undefined) return undefined;
  const date = DAY_FORMAT.format(atFault);
  const [which, prefix] =
    atFault === limits[0]
      ? (['a certificate', 'tls.'] as const)
      : (['a certificate in its chain', 'tls.chain_'] as const);
  const [when, suffix] = isExpired
    ? (['expired on', 'expired_on'] as const)
    : (['is not valid until', 'not_valid_until'] as const);
  return new CertificateFault([`${prefix}${suffix}`, `has ${which} that ${when} ${date}`], code, { date });
}

/** The receiver's own comes first. A root is its own issuer. */
function chainOf(socket: TLSSocket): Certificate[] {
  const chain: Certificate[] = [];
  let certificate: Certificate | undefined = socket.getPeerCertificate(true);
  while (certificate && !chain.includes(certificate)) {
    chain.push(certificate);
    certificate = certificate.issuerCertificate;
  }
  return chain;
}
