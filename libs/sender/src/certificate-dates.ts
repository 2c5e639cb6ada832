import type { PeerCertificate, TLSSocket } from 'node:tls';

const DAY_FORMAT = new Intl.DateTimeFormat('en-GB', { dateStyle: 'long', timeZone: 'UTC' });

/** Node's type claims an issuer for every certificate, which an incomplete chain lacks. */
type Certificate = PeerCertificate & { issuerCertificate?: Certificate };

/** Node has no public way to ask this before it acts on the answer. */
type Verifying = TLSSocket & { ssl?: { verifyError?: () => { code?: string } | null } };

/**
 * Completes "example.com …" if the handshake is about to be refused over a certificate's dates. Call it on 'secure',
 * since Node discards the certificates when it refuses them. It only reads, and has no say in the verdict.
 */
export function describeBadDates(socket: Verifying): string | undefined {
  const code = socket.ssl?.verifyError?.()?.code;
  if (code !== 'CERT_HAS_EXPIRED' && code !== 'CERT_NOT_YET_VALID') return undefined;
  const isExpired = code === 'CERT_HAS_EXPIRED';
  const limits = chainOf(socket).map(({ valid_from, valid_to }) =>
    Date.parse(isExpired ? valid_to : valid_from),
  );
  const now = Date.now();
  const atFault = limits.find((limit) => (isExpired ? limit <= now : limit > now));
  if (atFault === undefined) return undefined;
  const which = atFault === limits[0] ? 'a certificate' : 'a certificate in its chain';
  return `has ${which} that ${isExpired ? 'expired on' : 'is not valid until'} ${DAY_FORMAT.format(atFault)}`;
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
