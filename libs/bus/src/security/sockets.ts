import { connect, isIP, type Socket } from 'node:net';
import { connect as connectTls } from 'node:tls';
import type { ISocketFactoryArgs } from 'kafkajs';
import { MINUTE } from '#core';

const TLS_ALERT = Buffer.from([0x15, 0x03]);

const CAUSES_BY_CODE: [RegExp, string][] = [
  [
    /SELF_SIGNED|UNABLE_TO_(GET_ISSUER|VERIFY_LEAF)|CERT_SIGNATURE/,
    "the broker's certificate is not from a trusted authority; check KAFKA_SSL_CA",
  ],
  [/ALTNAME_INVALID/, "the broker's certificate is for another host; check KAFKA_BROKERS"],
  [/^CERT_(HAS_EXPIRED|NOT_YET_VALID)/, "the broker's certificate is not valid at this time"],
  [
    /ALERT_.*(CERTIFICATE|UNKNOWN_CA)/,
    'the broker wants a client certificate that it trusts; check KAFKA_SSL_CERT',
  ],
  [/WRONG_VERSION_NUMBER/, 'the listener does not speak TLS; check KAFKA_SECURITY_PROTOCOL'],
];

/** kafkajs splits an address at its first colon, so an IPv6 host is escaped here and unescaped in `openSocket`. */
export function escapeAddress(address: string): string {
  return address.replace(/^\[(.*)\]/, (_, host: string) => `[${host.replaceAll(':', ';')}]`);
}

function unescapeHost(host: string): string {
  return host.replace(/^\[(.*)\]$/, (_, escaped: string) => escaped.replaceAll(';', ':'));
}

/** The socket that kafkajs would open, with errors that name the setting at fault. */
export function openSocket({ host: escapedHost, port, ssl, onConnect }: ISocketFactoryArgs): Socket {
  const host = unescapeHost(escapedHost);
  // Its types leave out that `ssl` is null without TLS.
  const socket: Socket = (ssl as object | null)
    ? connectTls({ host, port, servername: isIP(host) ? undefined : host, ...ssl }, onConnect)
    : connect({ host, port }, onConnect).once('data', (answer: Buffer) => {
        if (!answer.subarray(0, TLS_ALERT.length).equals(TLS_ALERT)) return;
        socket.destroy(new Error('the listener speaks TLS; check KAFKA_SECURITY_PROTOCOL'));
      });
  return socket.setKeepAlive(true, MINUTE).on('error', nameCause);
}

/** Adds the cause to the error's message, since kafkajs's listener runs next and keeps only the message. */
function nameCause(error: NodeJS.ErrnoException & { reason?: string }): void {
  const cause = error.message.includes('before secure TLS connection')
    ? 'the listener may not speak TLS; check KAFKA_SECURITY_PROTOCOL'
    : CAUSES_BY_CODE.find(([pattern]) => pattern.test(error.code ?? ''))?.[1];
  if (cause) error.message = `${cause} (${error.reason ?? error.message})`;
}
