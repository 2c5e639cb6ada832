import { readFile, writeFile } from 'node:fs/promises';
import { Command } from 'commander';
import { z } from 'zod';
import { median } from '../median.js';
import { drawChart } from './draw.js';

/** The share of `wire` that each scenario aims for. */
const TARGETS = {
  burst: 0.6,
  single: 0.55,
  wide: 0.6,
  slow: 0.5,
  fanout: 0.75,
  large: 0.09,
  'burst-http': 0.37,
};

const RESULTS = z.object({
  scenarios: z.array(z.object({ scenario: z.string(), shareOfWire: z.number().nullable() })),
});
const PEERS = z.record(z.string(), z.record(z.string(), z.number().nonnegative()));

const command = new Command('node dist/tools/bench/chart/main.js')
  .description("Draws each scenario's share of wire against its target.")
  .argument('<results>', "a file of the benchmark's --json output")
  .option('--peers <file>', "JSON of other senders' shares, by sender and then by scenario")
  .option('--out <file>', 'where to write the SVG', 'docs/images/benchmarks.svg')
  .parse();

async function read<Parsed>(file: string, schema: z.ZodType<Parsed>): Promise<Parsed> {
  try {
    return schema.parse(JSON.parse(await readFile(file, 'utf8')));
  } catch (error) {
    return command.error(`${file}: ${error instanceof z.ZodError ? z.prettifyError(error) : String(error)}`);
  }
}

const [resultsFile] = command.args as [string];
const options = command.opts<{ peers?: string; out: string }>();
const { scenarios } = await read(resultsFile, RESULTS);
const peers = options.peers ? await read(options.peers, PEERS) : {};

const groups = Object.entries(TARGETS).flatMap(([name, target]) => {
  const shares = scenarios.flatMap((run) => (run.scenario === name ? (run.shareOfWire ?? []) : []));
  if (shares.length === 0) return [];
  return { name, target, shares: [median(shares), ...Object.values(peers).map((peer) => peer[name])] };
});
if (groups.length === 0) command.error(`${resultsFile} has no scenario with a target.`);
await writeFile(options.out, drawChart(['Hookline', ...Object.keys(peers)], groups));
