import { Option, type Command } from 'commander';
import { defineApiCommands } from './define.js';
import {
  BULK,
  DELIVERY_SEARCH,
  DRY_RUN,
  JOB_NOTES,
  LISTING,
  TENANT,
  TYPE,
  YES,
  eventTypes,
  parsed,
  period,
  since,
  until,
} from './options.js';
import {
  listOf,
  pairsSplitBy,
  parseJsonObject,
  parseSeconds,
  parseTime,
  stepsOf,
  wholeNumber,
} from './parsers.js';

/** What both `webhooks create` and `webhooks update` can set. */
const WEBHOOK_FIELDS = [
  new Option('--description <text>', 'what it is for'),
  new Option('--external-id <id>', 'your own id for it'),
  new Option('--contact-email <address>', 'who is told when it fails, recovers or is disabled'),
  parsed('--channels <names>', "send only events in one of these, separated by commas; '' for all", listOf),
  parsed(
    '--filter <json>',
    'conditions on the body, such as {"data.total": {"$gte": 1000}}',
    parseJsonObject,
  ),
  parsed('--deliver-from <time>', 'send only events created from this time on', parseTime),
  new Option('--api-version <date>', "the version to send events in (a new webhook takes its tenant's)"),
  new Option('--format <preset>', "lay requests out as another sender's").choices(['svix', 'github']),
  new Option('--transform <script>', 'JavaScript that reshapes each request, or @ and its path'),
  parsed('--header <name:value>', 'a header to send; repeat it for more', pairsSplitBy(':')),
  new Option('--destination <json>', 'a queue, a bucket or pulling in place of a URL, as JSON or @path'),
  new Option('--auth <json>', 'basic or OAuth 2 credentials, as JSON or @path'),
  parsed('--batch-events <count>', 'send up to so many events in one request', wholeNumber(1)),
  parsed('--batch-wait <duration>', 'how long an event waits for others, such as 2s', parseSeconds),
  parsed('--retry-schedule <steps>', 'the wait before each retry, such as 5s,5m,1h', stepsOf),
  parsed('--metadata <name=value>', 'a note of your own; repeat it for more', pairsSplitBy('=')),
  parsed('--rate-limit <count>', 'the most requests a second', wholeNumber(1)),
  parsed('--max-concurrency <count>', 'the most requests at once', wholeNumber(1)),
  parsed('--timeout <duration>', 'for a whole attempt, such as 10s', parseSeconds),
  new Option('--ordered', 'send events with the same key one at a time, in order'),
  new Option('--retry-client-errors', 'retry 4xx answers too'),
  new Option('--fields <json>', "any of the API's fields, as a JSON object or @path; null clears one"),
  new Option('--no-transform', 'send without a script'),
  new Option('--no-batch', 'send one event in each request').conflicts(['batchEvents', 'batchWait']),
  new Option('--no-ordered', 'send events in any order'),
  new Option('--no-retry-client-errors', 'give up at a 4xx answer'),
];

const SIGNATURE = new Option('--signature <scheme>', 'how requests are signed').choices(['hmac', 'ed25519']);

export function registerWebhooks(program: Command): void {
  const webhooks = program.command('webhooks').description('manage webhooks, and see how they are doing');
  registerUpkeep(webhooks);
  registerStates(webhooks);
  registerTraffic(webhooks);
  registerRotation(webhooks);
}

function registerUpkeep(webhooks: Command): void {
  defineApiCommands(
    webhooks,
    {
      usage: 'list',
      summary: 'list webhooks, newest first',
      options: [
        TENANT,
        new Option('--state <state>', 'only those in this state').choices([
          'healthy',
          'unreliable',
          'failing',
          'unverified',
          'paused',
          'disabled',
        ]),
        new Option('--url-contains <text>', 'only those with this in their URL'),
        new Option('--external-id <id>', 'only those with this id of yours'),
        ...LISTING,
      ],
      load: async () => (await import('../webhooks/webhooks.js')).listWebhooks,
    },
    {
      usage: 'show <id>',
      summary: "show a webhook's settings and state",
      load: async () => (await import('../webhooks/webhooks.js')).showWebhook,
    },
    {
      usage: 'create [url]',
      summary: 'create a webhook, and print its secret',
      options: [
        new Option('--tenant <tenant>', 'whose it is'),
        eventTypes('the types to send (all unless given)'),
        new Option('--secret <secret>', 'a secret that the receiver already has'),
        SIGNATURE,
        ...WEBHOOK_FIELDS,
      ],
      load: async () => (await import('../webhooks/write.js')).createWebhook,
    },
    {
      usage: 'update <id>',
      summary: 'change a webhook',
      options: [
        new Option('--new-url <url>', 'where to send from now on'),
        eventTypes('the types to send'),
        ...WEBHOOK_FIELDS,
      ],
      notes: '--events, --channels, --header and --metadata each replace the whole set that the webhook has.',
      load: async () => (await import('../webhooks/write.js')).updateWebhook,
    },
    {
      usage: 'options [type]',
      summary: "show what a webhook may use here, or one type of destination's fields",
      options: [TENANT],
      load: async () => (await import('../webhooks/options.js')).showOptions,
    },
    {
      usage: 'verify <id>',
      summary: "send a webhook's URL the ownership challenge",
      options: [new Option('--force', "accept the URL without it; needs an operator's key")],
      load: async () => (await import('../webhooks/webhooks.js')).verifyUrl,
    },
    {
      usage: 'delete <id>',
      summary: 'delete a webhook, and cancel its open deliveries',
      options: [YES],
      load: async () => (await import('../webhooks/write.js')).deleteWebhook,
    },
    {
      usage: 'import <file>',
      summary: 'create or update many webhooks, with their secrets',
      options: [new Option('--tenant <tenant>', 'the tenant of each row that names none'), DRY_RUN],
      notes: `The file is a JSON array or JSON Lines, and - is standard input. A row looks like this:
  {"tenant": "acme", "url": "https://example.com/hooks", "events": ["*"], "secret": "whsec_…"}
A webhook is known again by its external_id, or else its URL, so an import can be repeated.`,
      load: async () => (await import('../webhooks/import.js')).importWebhooks,
    },
  );
}

function registerStates(webhooks: Command): void {
  const summaries = [
    ['pause', 'stop sending; deliveries collect, and none expires'],
    ['resume', 'send again after a pause'],
    ['disable', 'give it no new events, and let its open deliveries die'],
    ['enable', 'give a disabled webhook new events again'],
  ] as const;
  for (const [change, summary] of summaries) {
    defineApiCommands(webhooks, {
      usage: `${change} <id>`,
      summary,
      load: async () => (await import('../webhooks/webhooks.js')).stateChanger(change),
    });
  }
}

function registerTraffic(webhooks: Command): void {
  defineApiCommands(
    webhooks,
    {
      usage: 'test <id>',
      summary: "send a test event now, and show the receiver's answer",
      options: [new Option('--type <type>', "send this type's example from the catalogue, not test.ping")],
      load: async () => (await import('../webhooks/deliveries.js')).sendTest,
    },
    {
      usage: 'preview-body <id>',
      summary: 'show the body that a webhook would be sent, and send nothing',
      options: [
        new Option('--event <id>', 'make it of this event, not test.ping').conflicts('type'),
        new Option('--type <type>', "make it of this type's example from the catalogue"),
        new Option('--transform <script>', "try this script, or @ and its path, in place of the webhook's"),
        new Option('--no-transform', 'show what its script is given'),
        new Option('--api-version <date>', "try this version in place of the webhook's"),
      ],
      load: async () => (await import('../webhooks/transform.js')).previewBody,
    },
    {
      usage: 'deliveries <id>',
      summary: "list a webhook's deliveries, newest first",
      options: DELIVERY_SEARCH,
      load: async () => (await import('../webhooks/deliveries.js')).listDeliveries,
    },
    {
      usage: 'recover <id>',
      summary: 'send a webhook what it is missing',
      options: [
        since('events').makeOptionMandatory(),
        until('events'),
        TYPE,
        parsed(
          '--include <kinds>',
          'any of dead, unsent, waiting and delivered (default: dead,unsent)',
          listOf,
        ),
        new Option('--enable', 'enable it first, if it is disabled'),
        ...BULK,
      ],
      notes: JOB_NOTES,
      load: async () => (await import('../webhooks/deliveries.js')).recover,
    },
    {
      usage: 'stats [id]',
      summary: 'count attempts over time, for a webhook, a tenant or all',
      options: [
        TENANT,
        new Option('--step <step>', 'the span of one row').choices(['minute', 'hour', 'day']).default('hour'),
        ...period('attempts'),
      ],
      load: async () => (await import('../webhooks/deliveries.js')).showStatistics,
    },
  );
}

function registerRotation(webhooks: Command): void {
  defineApiCommands(
    webhooks.command('rotate-secret').description("replace a webhook's secret: stage, then activate"),
    {
      usage: 'stage <id>',
      summary: 'make a new secret and print it; requests are signed with both',
      options: [
        new Option('--secret <secret>', 'use this one in place of a new one'),
        SIGNATURE,
        parsed('--overlap <duration>', 'activate it by itself after this long, such as 24h', parseSeconds),
      ],
      load: async () => (await import('../webhooks/webhooks.js')).stageSecret,
    },
    {
      usage: 'activate <id>',
      summary: 'retire the old secret',
      load: async () => (await import('../webhooks/webhooks.js')).activateSecret,
    },
    {
      usage: 'cancel <id>',
      summary: 'drop the staged secret, and keep the old one',
      load: async () => (await import('../webhooks/webhooks.js')).cancelSecret,
    },
  );
}
