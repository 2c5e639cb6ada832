import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { install, type Site } from './installation/installation.js';
import { parseOptions } from './options.js';
import { formatReport } from './report.js';
import { Run } from './run.js';

const options = parseOptions(process.argv);

// An interrupted run unwinds, so that it stops everything it started.
const ending = new AbortController();
for (const name of ['SIGINT', 'SIGTERM']) process.on(name, () => ending.abort());

const undoings: (() => unknown)[] = [];
const site: Site = {
  dataDirectory: await mkdtemp(join(tmpdir(), 'hookline-chaos-data-')),
  logDirectory: await mkdtemp(join(tmpdir(), 'hookline-chaos-logs-')),
  signal: ending.signal,
  defer: (step) => undoings.unshift(step),
};
site.defer(() => rm(site.dataDirectory, { recursive: true, force: true }));

let hasPassed = false;
try {
  console.error(`Starting, with seed ${options.seed}.`);
  const report = await new Run(options, await install(options, site), site).perform();
  hasPassed = report.failures.length === 0;
  if (!hasPassed) report.logs = site.logDirectory;
  console.log(options.json ? JSON.stringify(report) : formatReport(report));
} catch (error) {
  console.error(ending.signal.aborted ? 'Interrupted.' : error);
}

ending.abort();
for (const undo of undoings) await Promise.resolve().then(undo).catch(console.error);
if (hasPassed) await rm(site.logDirectory, { recursive: true });
else console.error(`Hookline's logs are in ${site.logDirectory}`);
process.exitCode = hasPassed ? 0 : 1;
