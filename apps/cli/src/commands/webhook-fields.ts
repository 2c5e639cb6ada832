import { Option } from 'commander';
import { parsed } from './options.js';
import { pairsSplitBy, parseJsonObject, parseSeconds, parseTime, wholeNumber } from './parsers.js';

/** What both `webhooks create` and `webhooks update` can set. */
export const WEBHOOK_FIELDS = [
  new Option('--description <text>', 'what it is for'),
  new Option('--external-id <id>', 'your own id for it'),
  new Option('--contact-email <address>', 'who is told when it fails, recovers or is disabled'),
  parsed(
    '--filter <json>',
    'conditions on the body, such as {"data.total": {"$gte": 1000}}',
    parseJsonObject,
  ),
  parsed('--deliver-from <time>', 'send only events created from this time on', parseTime),
  new Option('--format <preset>', "lay requests out as another sender's").choices(['svix', 'github']),
  parsed('--header <name:value>', 'a header to send; repeat it for more', pairsSplitBy(':')),
  parsed('--metadata <name=value>', 'a note of your own; repeat it for more', pairsSplitBy('=')),
  parsed('--rate-limit <count>', 'the most requests a second', wholeNumber(1)),
  parsed('--max-concurrency <count>', 'the most requests at once', wholeNumber(1)),
  parsed('--timeout <duration>', 'for a whole attempt, such as 10s', parseSeconds),
  new Option('--ordered', 'send events with the same key one at a time, in order'),
  new Option('--retry-client-errors', 'retry 4xx answers too'),
  new Option('--fields <json>', "any of the API's fields, as a JSON object or @path; null clears one"),
  new Option('--no-ordered', 'send events in any order'),
  new Option('--no-retry-client-errors', 'give up at a 4xx answer'),
];
