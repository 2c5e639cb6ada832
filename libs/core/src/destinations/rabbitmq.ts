import { z } from 'zod';
import { caField, parseAddress, usernameField } from './broker-fields.js';
import { secretField, type DestinationType, type Server } from './destination-type.js';

/** AMQP gives a name one byte for its length. */
const MOST_NAME_BYTES = 255;
const DEFAULT_PORTS: Partial<Record<string, number>> = { 'amqp:': 5672, 'amqps:': 5671 };

export interface RabbitMqServer extends Server {
  vhost: string;
}

/** The server that an AMQP URL names, or why it names none. */
function readUrl(text: string): RabbitMqServer | string {
  if (text.includes('@')) return 'must not hold a user name or password, which have fields of their own';
  const url = URL.canParse(text) ? new URL(text) : undefined;
  const defaultPort = DEFAULT_PORTS[url?.protocol ?? ''];
  if (!url || !defaultPort) {
    return 'must be an amqps:// or amqp:// URL, as in amqps://rabbit.example.com/vhost';
  }
  if (url.search || url.hash) return 'must have nothing after its virtual host';
  const address = parseAddress(`${decoded(url.hostname)}:${url.port || defaultPort}`);
  if (!address) return 'must have a valid host and port';
  const path = url.pathname.replace(/^\/|\/$/g, '');
  const vhost = decoded(path);
  if (vhost === undefined || path.includes('/')) {
    return 'must have / in its virtual host as %2F, and % as %25';
  }
  if (!fitsName(vhost)) return `must have a virtual host of at most ${MOST_NAME_BYTES} bytes`;
  return { ...address, secure: url.protocol === 'amqps:', vhost: vhost || '/' };
}

function decoded(text: string): string | undefined {
  try {
    return decodeURIComponent(text);
  } catch {
    return undefined;
  }
}

function fitsName(name: string): boolean {
  return Buffer.byteLength(name) <= MOST_NAME_BYTES;
}

const nameField = z
  .string()
  .trim()
  .min(1, 'must not be empty; leave it out instead')
  .refine(fitsName, `must be at most ${MOST_NAME_BYTES} bytes`);

const schema = z
  .strictObject({
    type: z.literal('rabbitmq'),
    url: z
      .string()
      .trim()
      .max(2048, 'must be at most 2048 characters')
      .superRefine((url, context) => {
        const server = readUrl(url);
        if (typeof server === 'string') context.addIssue({ code: 'custom', message: server });
      })
      .meta({
        title: 'URL',
        description: 'As in amqps://rabbit.example.com/vhost, without a user name or password.',
      }),
    exchange: nameField.optional().meta({
      title: 'Exchange',
      description: 'It must exist already. Without one, messages go to the queue that the routing key names.',
    }),
    routing_key: nameField
      .optional()
      .meta({ title: 'Routing key', description: "Each event's type, unless one is given." }),
    username: usernameField,
    password: secretField('Password'),
    ca: caField.optional(),
  })
  .superRefine(({ url, exchange, routing_key, ca }, context) => {
    if (!exchange && !routing_key) {
      const message = "is required, unless routing_key is a queue's name";
      context.addIssue({ code: 'custom', path: ['exchange'], message });
    }
    if (ca && /^amqp:/i.test(url)) {
      context.addIssue({ code: 'custom', path: ['ca'], message: 'is only for an amqps:// URL' });
    }
  });

export type RabbitMqFields = z.infer<typeof schema>;

export function rabbitMqServerOf({ url }: RabbitMqFields): RabbitMqServer {
  const server = readUrl(url);
  if (typeof server === 'string') throw new Error(`The destination's url ${server}.`);
  return server;
}

export const rabbitmq = {
  title: 'RabbitMQ',
  schema,
  accessSteps: [
    'Create the exchange, and bind a durable queue to it. A message that reaches no queue is not delivered.',
    'Create a user with a password.',
    'In the virtual host, give that user write permission for the exchange. It needs neither configure nor read.',
    'Let the addresses that requests come from reach the AMQP port.',
  ],
  batch: { events: 100, bytes: 1024 * 1024 },
  addressOf: ({ url, exchange, routing_key }: RabbitMqFields): string =>
    `${url}?${new URLSearchParams(exchange ? { exchange } : { queue: routing_key ?? '' }).toString()}`,
  serversOf: (fields: RabbitMqFields): (Server & { field: string })[] => [
    { ...rabbitMqServerOf(fields), field: 'url' },
  ],
} satisfies DestinationType<RabbitMqFields>;
