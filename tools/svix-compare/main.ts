import { Command, Option } from 'commander';
import { compareAccess } from './calls/access.js';
import { compareApplications } from './calls/applications.js';
import { compareAttempts } from './calls/attempts.js';
import { compareEndpoints } from './calls/endpoints.js';
import { compareEventTypes } from './calls/event-types.js';
import { compareMessages } from './calls/messages.js';
import { compareRouting } from './calls/routing.js';
import { Comparison } from './comparison.js';
import { RecordingReceiver } from './receiver.js';
import { reportOn } from './report.js';
import { Server, itemsOf } from './server.js';

const SUBJECTS = [
  compareApplications,
  compareEventTypes,
  compareEndpoints,
  compareMessages,
  compareRouting,
  compareAttempts,
  compareAccess,
];

const required = (flags: string, description: string): Option =>
  new Option(flags, description).makeOptionMandatory();

const command = new Command('npm run svix-compare --')
  .description("Makes the same calls of Svix's server and of Hookline, and compares the responses.")
  .addOption(required('--svix-url <url>', "Svix's server"))
  .addOption(required('--svix-key <key>', "an organization's token").env('SVIX_COMPARE_SVIX_KEY'))
  .addOption(required('--hookline-url <url>', 'Hookline'))
  .addOption(required('--hookline-key <key>', 'an admin key').env('SVIX_COMPARE_HOOKLINE_KEY'))
  .addHelpText(
    'after',
    '\nBoth must be empty, be allowed to send to 127.0.0.1, and retry a failure once, after a second.',
  )
  .parse();
const flags = command.opts<Record<`${'svix' | 'hookline'}${'Url' | 'Key'}`, string>>();
const servers = [
  new Server('Svix', flags.svixUrl, flags.svixKey),
  new Server('Hookline', flags.hooklineUrl, flags.hooklineKey),
] as const;

async function isEmpty(server: Server): Promise<boolean> {
  const lists = [await server.send('GET /app'), await server.send('GET /event-type?include_archived=true')];
  const failed = lists.find(({ status }) => status !== 200);
  if (failed) throw new Error(`it responds with ${failed.status}`);
  return lists.flatMap(itemsOf).length === 0;
}

// Lists are compared whole, and a server that is in use must not be written to.
for (const server of servers) {
  const isUsable = await isEmpty(server).catch((error: unknown) =>
    command.error(`error: cannot read ${server.name}: ${(error as Error).message}`),
  );
  if (!isUsable) command.error(`error: ${server.name} has applications or event types; use an empty one`);
}

const receiver = new RecordingReceiver();
await receiver.listen();
const comparison = new Comparison(...servers, receiver);
try {
  for (const compare of SUBJECTS) await compare(comparison);
} finally {
  receiver.close();
}

const { text, hasPassed } = reportOn(comparison);
console.log(text);
process.exitCode = hasPassed ? 0 : 1;
