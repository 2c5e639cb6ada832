import { randomInt } from 'node:crypto';
import { Command, InvalidArgumentError, Option } from 'commander';
import { atLeast } from '../rig/at-least.js';
import { FAULTS } from './faults/index.js';

const PLANTS = ['acknowledge-before-storing', 'ignore-order'];

export interface Options {
  seed: number;
  events: number;
  faults: number;
  /** The kinds of fault to draw from. */
  only: string[];
  /** In seconds. */
  recoveryLimit: number;
  plant?: string;
  kafka?: string[];
  json?: boolean;
}

export function parseOptions(argv: string[]): Options {
  const kinds = FAULTS.map(({ kind }) => kind);
  const command = new Command('npm run chaos --')
    .description('Injects faults into a Hookline under load, and checks what arrives against a ledger.')
    .option('--seed <number>', 'decides the events and the faults; random if left out', atLeast(0))
    .option('--events <count>', 'the fewest events to publish', atLeast(1), 200_000)
    .option('--faults <count>', 'faults to inject', atLeast(0), 50)
    .option('--only <kind,...>', 'the kinds of fault to draw from', (text) => someOf(kinds, text))
    .option('--recovery-limit <seconds>', 'for sending to resume after kill-delivery', atLeast(1), 15)
    .addOption(new Option('--plant <name>', 'a bug to load into Hookline, to fail the run').choices(PLANTS))
    .option('--kafka <host:port,...>', 'use this Kafka, and stop no broker', (text) => text.split(','))
    .option('--json', 'print the report as JSON')
    .addHelpText('after', ['', 'Kinds of fault:', ...kinds.map((kind) => `  ${kind}`)].join('\n'))
    .parse(argv);

  const flags = command.opts<Omit<Options, 'seed' | 'only'> & Partial<Options>>();
  const possible = FAULTS.filter(({ stopsBroker }) => !flags.kafka || !stopsBroker).map(({ kind }) => kind);
  const { seed = randomInt(1_000_000), only = possible } = flags;
  const impossible = only.find((kind) => !possible.includes(kind));
  if (impossible) command.error(`error: --kafka rules out ${impossible}`);
  return { ...flags, seed, only };
}

function someOf(kinds: string[], text: string): string[] {
  const named = text.split(',');
  const unknown = named.find((kind) => !kinds.includes(kind));
  if (unknown !== undefined) {
    throw new InvalidArgumentError(`There is no "${unknown}"; --help lists the kinds.`);
  }
  return named;
}
