import { z } from 'zod';

/** Each certificate or key is PEM text or the path of a file. */
export interface KafkaTls {
  ca: string | undefined;
  cert: string | undefined;
  key: string | undefined;
  keyPassword: string | undefined;
  verify: 'full' | 'ca' | 'none';
}

export interface ClientCredentials {
  tokenUrl: string;
  clientId: string;
  clientSecret: string;
  scope: string | undefined;
  audience: string | undefined;
}

export type TokenIssuer = ClientCredentials | { module: string };

export type KafkaSasl =
  | { mechanism: 'PLAIN' | 'SCRAM-SHA-256' | 'SCRAM-SHA-512'; username: string; password: string }
  | { mechanism: 'OAUTHBEARER'; tokens: TokenIssuer; extensions: string[] };

export interface KafkaSecurity {
  tls: KafkaTls | undefined;
  sasl: KafkaSasl | undefined;
}

function oneOf<const Word extends string>(...words: Word[]): z.ZodType<Word> {
  return z.preprocess(
    (text) => words.find((word) => word.toLowerCase() === String(text).toLowerCase()),
    z.literal(words, `must be one of ${words.join(', ')}`),
  );
}

export const kafkaSecurityVariables = z
  .object({
    KAFKA_SECURITY_PROTOCOL: oneOf('PLAINTEXT', 'SSL', 'SASL_PLAINTEXT', 'SASL_SSL'),
    KAFKA_SSL_CA: z.string(),
    KAFKA_SSL_CERT: z.string(),
    KAFKA_SSL_KEY: z.string(),
    KAFKA_SSL_KEY_PASSWORD: z.string(),
    KAFKA_SSL_VERIFY: oneOf('full', 'ca', 'none'),
    KAFKA_SASL_MECHANISM: oneOf('PLAIN', 'SCRAM-SHA-256', 'SCRAM-SHA-512', 'OAUTHBEARER'),
    KAFKA_SASL_USERNAME: z.string(),
    KAFKA_SASL_PASSWORD: z.string(),
    KAFKA_OAUTH_TOKEN_URL: z
      .url({ protocol: /^https?$/, error: 'must be an http:// or https:// URL' })
      .refine((url) => !/^\w+:\/\/[^/]*@/.test(url), 'must hold no user or password'),
    KAFKA_OAUTH_CLIENT_ID: z.string(),
    KAFKA_OAUTH_CLIENT_SECRET: z.string(),
    KAFKA_OAUTH_SCOPE: z.string(),
    KAFKA_OAUTH_AUDIENCE: z.string(),
    KAFKA_OAUTH_MODULE: z.string(),
    KAFKA_OAUTH_EXTENSIONS: z
      .string()
      .transform((text) => text.split(/[\s,]+/).filter(Boolean))
      .pipe(z.array(z.string().regex(/^[A-Za-z]+=[!-~]+$/, 'must be a list of name=value'))),
  })
  .partial();

type Given = z.infer<typeof kafkaSecurityVariables>;
type Variable = keyof Given;

export const KAFKA_SECURITY_VARIABLES = Object.keys(kafkaSecurityVariables.shape) as Variable[];

const OAUTH_VARIABLES = KAFKA_SECURITY_VARIABLES.filter((name) => name.startsWith('KAFKA_OAUTH_'));
const TLS_VARIABLES = KAFKA_SECURITY_VARIABLES.filter((name) => name.startsWith('KAFKA_SSL_'));
const PASSWORD_VARIABLES: Variable[] = ['KAFKA_SASL_USERNAME', 'KAFKA_SASL_PASSWORD'];
const SASL_VARIABLES: Variable[] = ['KAFKA_SASL_MECHANISM', ...PASSWORD_VARIABLES, ...OAUTH_VARIABLES];

/** Collects what is missing or contradictory. A variable that would be ignored is a mistake too. */
class Reading {
  readonly problems: string[] = [];

  constructor(readonly given: Given) {}

  firstOf(variables: Variable[]): Variable | undefined {
    return variables.find((variable) => this.given[variable] !== undefined);
  }

  need(variable: Exclude<Variable, 'KAFKA_OAUTH_EXTENSIONS'>, by: string): string {
    const value = this.given[variable];
    if (value === undefined) this.problems.push(`${variable} is not set, and ${by} needs it`);
    return value ?? '';
  }

  forbid(variables: Variable[], because: string): void {
    for (const variable of variables) {
      if (this.given[variable] !== undefined) this.problems.push(`${variable} has no use, since ${because}`);
    }
  }
}

/** With no protocol named, any TLS or SASL variable turns TLS on, so credentials are never unencrypted by accident. */
export function kafkaSecurityFrom(given: Given): { security: KafkaSecurity; problems: string[] } {
  const reading = new Reading(given);
  const implied = reading.firstOf(SASL_VARIABLES) ? 'SASL_SSL' : reading.firstOf(TLS_VARIABLES) && 'SSL';
  const protocol = given.KAFKA_SECURITY_PROTOCOL ?? implied ?? 'PLAINTEXT';
  const [hasTls, hasSasl] = [protocol.endsWith('SSL'), protocol.startsWith('SASL')];
  if (!hasTls) reading.forbid(TLS_VARIABLES, `KAFKA_SECURITY_PROTOCOL is ${protocol}`);
  if (!hasSasl) reading.forbid(SASL_VARIABLES, `KAFKA_SECURITY_PROTOCOL is ${protocol}`);
  return {
    security: { tls: hasTls ? readTls(reading) : undefined, sasl: hasSasl ? readSasl(reading) : undefined },
    problems: reading.problems,
  };
}

function readTls(reading: Reading): KafkaTls {
  const { given } = reading;
  const identity = reading.firstOf(['KAFKA_SSL_CERT', 'KAFKA_SSL_KEY', 'KAFKA_SSL_KEY_PASSWORD']);
  if (given.KAFKA_SSL_VERIFY === 'ca') reading.need('KAFKA_SSL_CA', 'KAFKA_SSL_VERIFY=ca');
  return {
    ca: given.KAFKA_SSL_CA,
    cert: identity && reading.need('KAFKA_SSL_CERT', identity),
    key: identity && reading.need('KAFKA_SSL_KEY', identity),
    keyPassword: given.KAFKA_SSL_KEY_PASSWORD,
    verify: given.KAFKA_SSL_VERIFY ?? 'full',
  };
}

function readSasl(reading: Reading): KafkaSasl | undefined {
  const { KAFKA_SASL_MECHANISM: mechanism, KAFKA_OAUTH_EXTENSIONS: extensions = [] } = reading.given;
  reading.need('KAFKA_SASL_MECHANISM', reading.firstOf(SASL_VARIABLES) ?? 'KAFKA_SECURITY_PROTOCOL');
  if (!mechanism) return undefined;
  const isOauth = mechanism === 'OAUTHBEARER';
  reading.forbid(isOauth ? PASSWORD_VARIABLES : OAUTH_VARIABLES, `KAFKA_SASL_MECHANISM is ${mechanism}`);
  if (isOauth) return { mechanism, tokens: readTokenIssuer(reading), extensions };
  return {
    mechanism,
    username: reading.need('KAFKA_SASL_USERNAME', mechanism),
    password: reading.need('KAFKA_SASL_PASSWORD', mechanism),
  };
}

function readTokenIssuer(reading: Reading): TokenIssuer {
  const { KAFKA_OAUTH_MODULE: module, KAFKA_OAUTH_SCOPE, KAFKA_OAUTH_AUDIENCE } = reading.given;
  if (module) {
    const unused = OAUTH_VARIABLES.filter((name) => !/_(MODULE|EXTENSIONS)$/.test(name));
    reading.forbid(unused, 'KAFKA_OAUTH_MODULE is set');
    return { module };
  }
  const by = 'OAUTHBEARER without KAFKA_OAUTH_MODULE';
  return {
    tokenUrl: reading.need('KAFKA_OAUTH_TOKEN_URL', by),
    clientId: reading.need('KAFKA_OAUTH_CLIENT_ID', by),
    clientSecret: reading.need('KAFKA_OAUTH_CLIENT_SECRET', by),
    scope: KAFKA_OAUTH_SCOPE,
    audience: KAFKA_OAUTH_AUDIENCE,
  };
}
