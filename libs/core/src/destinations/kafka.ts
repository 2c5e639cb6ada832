import { z } from 'zod';
import { caField, parseAddress, usernameField } from './broker-fields.js';
import { secretField, type DestinationType, type Server } from './destination-type.js';

const MOST_BROKERS = 10;

/** Consoles show brokers as one line with commas, and some put a listener's name in front of each. */
function splitBrokers(lines: string[]): string[] {
  const addresses = lines.flatMap((line) => line.split(/[\s,]+/)).filter(Boolean);
  return [...new Set(addresses.map((address) => address.replace(/^\w+:\/\/|\/$/g, '')))];
}

const schema = z
  .strictObject({
    type: z.literal('kafka'),
    brokers: z
      .array(z.string().max(3000, 'must be at most 3000 characters'))
      .overwrite(splitBrokers)
      .min(1, 'must name a broker')
      .max(MOST_BROKERS, `must name at most ${MOST_BROKERS} brokers; the cluster tells of the others`)
      .refine((brokers) => brokers.every(parseAddress), 'must each be a host and a port, as in kafka:9093')
      .meta({ title: 'Bootstrap servers', description: 'Each as host:port.' }),
    topic: z
      .string()
      .trim()
      .regex(/^(?!\.\.?$)[\w.-]{1,249}$/, 'must be up to 249 letters, digits, dots, dashes or underscores')
      .meta({ title: 'Topic', description: 'It must exist already.' }),
    tls: z.boolean().default(true).meta({ title: 'Use TLS' }),
    ca: caField.optional(),
    sasl_mechanism: z
      .preprocess(
        (name) => (typeof name === 'string' ? name.trim().toUpperCase() : name),
        z.enum(['PLAIN', 'SCRAM-SHA-256', 'SCRAM-SHA-512'], 'must be PLAIN, SCRAM-SHA-256 or SCRAM-SHA-512'),
      )
      .optional()
      .meta({ title: 'SASL mechanism', description: 'Leave it out if the cluster asks for no password.' }),
    username: usernameField.optional(),
    password: secretField('Password').optional(),
  })
  .superRefine((fields, context) => {
    const reject = (field: string, message: string): void =>
      context.addIssue({ code: 'custom', path: [field], message });
    if (fields.ca && !fields.tls) reject('ca', 'is only for TLS, which is off');
    const signIn = ['sasl_mechanism', 'username', 'password'] as const;
    const given = signIn.filter((field) => fields[field] !== undefined);
    for (const field of signIn) {
      if (given.length > 0 && !given.includes(field)) {
        reject(field, `is required with ${given.join(' and ')}`);
      }
    }
  });

export type KafkaFields = z.infer<typeof schema>;

export const kafka = {
  title: 'Kafka',
  schema,
  accessSteps: [
    'Create the topic.',
    'Create a user with a password, for SASL PLAIN or SCRAM.',
    'Allow that user to Write to the topic. It needs no other right.',
    'Let the addresses that requests come from reach every broker, at the address that the broker advertises.',
  ],
  // A broker takes about 1 MiB for a partition by default, and keys and headers count.
  batch: { events: 500, bytes: 512 * 1024 },
  addressOf: ({ brokers, topic }: KafkaFields): string => `kafka://${brokers[0]}/${topic}`,
  serversOf: ({ brokers, tls }: KafkaFields): (Server & { field: string })[] =>
    brokers
      .flatMap((broker) => parseAddress(broker) ?? [])
      .map((address) => ({ ...address, secure: tls, field: 'brokers' })),
} satisfies DestinationType<KafkaFields>;

/** Whether one of `brokers`, each as `host:port`, is spelt as this server is. Its other names are found only by asking it. */
export function isAmongBrokers({ host, port }: Pick<Server, 'host' | 'port'>, brokers: string[]): boolean {
  const plain = (name: string): string =>
    name.replace(/\.$/, '').replace(/^(127\.0\.0\.1|::1)$/, 'localhost');
  return brokers
    .map(parseAddress)
    .some((broker) => broker?.port === port && plain(broker.host) === plain(host));
}
