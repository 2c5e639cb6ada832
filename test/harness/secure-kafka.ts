import { choosePort } from '#local-stack';
import type { Certificates } from './certificates.js';
import { startOwnKafka, temporaryDirectory } from './servers.js';

export const KAFKA_PASSWORD = 'a-password-for-tests';
export const SESSION_MS = 4000;

const PROTOCOLS = { tls: 'SSL', mutual: 'SSL', sasl: 'SASL_SSL', bare: 'SASL_PLAINTEXT' };
const SCRAM = ['SCRAM-SHA-256', 'SCRAM-SHA-512'];

type Listener = keyof typeof PROTOCOLS;
export type Listeners = Record<Listener | 'plaintext', string>;

/**
 * One broker with a listener of each kind, which denies whatever no ACL allows. The user `hookline` may do anything,
 * and the user `limited` nothing. It takes unsigned JWTs, and ends each SASL session after `SESSION_MS`.
 */
export async function startSecureKafka(
  { ca, server }: Certificates,
  proxied: Partial<Record<Listener, { port: number; advertisedPort: number }>> = {},
): Promise<Listeners> {
  const directory = await temporaryDirectory();
  const names = Object.keys(PROTOCOLS) as Listener[];
  const addresses = {} as Record<Listener, string>;
  const listeners: string[] = [];
  for (const name of names) {
    const port = proxied[name]?.port ?? (await choosePort(directory, name));
    listeners.push(`${name.toUpperCase()}://127.0.0.1:${port}`);
    addresses[name] = `127.0.0.1:${proxied[name]?.advertisedPort ?? port}`;
  }
  const advertised = names.map((name) => `${name.toUpperCase()}://${addresses[name]}`);
  const login = (module: string, options = ''): string =>
    `org.apache.kafka.common.security.${module} required ${options};`;
  const scramLogin = login('scram.ScramLoginModule');

  const { brokers } = await startOwnKafka({
    authorizer: true,
    formatArgs: SCRAM.flatMap((name) => [
      '--add-scram',
      `${name}=[name=hookline,password=${KAFKA_PASSWORD}]`,
    ]),
    properties: (usual) => ({
      listeners: [usual.listeners, ...listeners].join(),
      'advertised.listeners': [usual['advertised.listeners'], ...advertised].join(),
      'listener.security.protocol.map': [
        'PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT',
        ...names.map((name) => `${name.toUpperCase()}:${PROTOCOLS[name]}`),
      ].join(),
      'allow.everyone.if.no.acl.found': false,
      'super.users': 'User:ANONYMOUS;User:hookline;User:CN=hookline',
      'ssl.keystore.type': 'PEM',
      'ssl.keystore.key': server.key,
      'ssl.keystore.certificate.chain': server.cert,
      'ssl.truststore.type': 'PEM',
      'ssl.truststore.certificates': ca.cert,
      'listener.name.mutual.ssl.client.auth': 'required',
      'connections.max.reauth.ms': SESSION_MS,
      'listener.name.sasl.sasl.enabled.mechanisms': ['PLAIN', 'SCRAM-SHA-512', 'OAUTHBEARER'].join(),
      'listener.name.sasl.plain.sasl.jaas.config': login(
        'plain.PlainLoginModule',
        `user_hookline="${KAFKA_PASSWORD}" user_limited="${KAFKA_PASSWORD}"`,
      ),
      'listener.name.sasl.scram-sha-512.sasl.jaas.config': scramLogin,
      'listener.name.sasl.oauthbearer.sasl.jaas.config': login(
        'oauthbearer.OAuthBearerLoginModule',
        'unsecuredLoginStringClaim_sub="broker" unsecuredValidatorRequiredScope="kafka"',
      ),
      'listener.name.bare.sasl.enabled.mechanisms': 'SCRAM-SHA-256',
      'listener.name.bare.scram-sha-256.sasl.jaas.config': scramLogin,
    }),
  });
  return { ...addresses, plaintext: brokers.join() };
}
