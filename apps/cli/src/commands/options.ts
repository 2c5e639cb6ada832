import { Option } from 'commander';
import { parseStatus, parseTime, typesOf, wholeNumber } from './parsers.js';

/** A flag whose value goes through a parser. */
export function parsed<Value>(
  flags: string,
  description: string,
  parse: (text: string, earlier: Value) => Value,
): Option {
  return new Option(flags, description).argParser(parse);
}

export const TENANT = new Option('--tenant <tenant>', "only this tenant's");
export const EVENT_TENANT = new Option(
  '--tenant <tenant>',
  'needed if several tenants have an event with this id',
);
export const TYPE = new Option(
  '--type <type>',
  "only events of this type, or of a pattern such as 'order.*'",
);
// `--key` is the API key.
export const SUBJECT = [
  new Option('--tag <tag>', 'only events with this tag'),
  new Option('--ordering-key <key>', 'only events with this key'),
];
export const RESPONSE = parsed(
  '--response <status>',
  'only those last answered with this HTTP status, or a class such as 5xx',
  parseStatus,
);
export const YES = new Option('-y, --yes', 'do not ask first');
export const OUT = new Option('-o, --out <file>', 'write it to this file, and not to standard output');
export const DRY_RUN = new Option('--dry-run', 'tell what would be done, and do nothing');
export const NO_WAIT = new Option('--no-wait', 'start the job, and do not wait for it');
export const BULK = [DRY_RUN, YES, NO_WAIT];

export const LISTING = [
  parsed('--limit <count>', 'the most to list', wholeNumber(1)).default(50),
  new Option('--all', 'list every one').conflicts('limit'),
];

export function eventTypes(description: string): Option {
  return parsed('--events <types>', `${description}, separated by commas: order.paid, order.* or *`, typesOf);
}

export function since(what: string): Option {
  return parsed('--since <time>', `${what} from this time on: 2h (ago), a date or RFC 3339`, parseTime);
}

export function until(what: string): Option {
  return parsed('--until <time>', `${what} before this time`, parseTime);
}

export function period(what: string): Option[] {
  return [since(what), until(what)];
}

export const DELIVERY_SEARCH = [
  new Option('--status <status>', 'only those with this status').choices([
    'pending',
    'retrying',
    'waiting',
    'delivered',
    'dead',
    'cancelled',
  ]),
  RESPONSE,
  TYPE,
  ...SUBJECT,
  ...period('only events'),
  ...LISTING,
];

export const JOB_NOTES = `Bulk work is counted first, and on a terminal you are asked before it starts. It runs as a
job within Hookline, so Ctrl-C only stops the waiting. \`hookline jobs cancel\` stops the job.`;
