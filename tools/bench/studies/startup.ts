import { execa } from 'execa';
import { CLI } from '../../rig/serve-process.js';
import { median } from '../median.js';
import type { Figures, Rig } from './rig.js';

const RUNS = 7;
const COMMANDS = {
  'Node alone': ['--eval', ''],
  'hookline --version': [CLI, '--version'],
  'hookline --help': [CLI, '--help'],
  'hookline webhooks list': [CLI, 'webhooks', 'list'],
};

export async function startup(rig: Rig): Promise<Figures> {
  await rig.register({ capacity: 0 });
  await rig.settle();
  const { url, adminKey } = rig.job.service;
  const env = { HOOKLINE_URL: url, HOOKLINE_API_KEY: adminKey };
  const figures: Figures = {};
  for (const [label, args] of Object.entries(COMMANDS)) {
    const timesMs: number[] = [];
    while (timesMs.length < RUNS) timesMs.push((await execa(process.execPath, args, { env })).durationMs);
    figures[`${label}, ms`] = Math.round(median(timesMs));
  }
  return figures;
}
