import { Option, type Command } from 'commander';
import type { PreviewOptions } from '../preview/sources-preview.js';
import { defineApiCommands } from './define.js';
import { LISTING } from './options.js';
import { wholeNumber } from './parsers.js';

export function registerSources(program: Command): void {
  const sources = program.command('sources').description('work with the topics that Hookline reads');
  sources
    .command('preview <topic>')
    .description(
      "show what a topic's latest records would become, or why they would be rejected, and send nothing",
    )
    .option('-n, --count <count>', 'how many records', wholeNumber(1, 1000), 10)
    .option('--json', 'print JSON, for scripts')
    .action(async (topic: string, options: PreviewOptions) =>
      (await import('../preview/sources-preview.js')).previewSource(topic, options),
    );
  defineApiCommands(
    sources,
    {
      usage: 'gaps',
      summary: 'list where Kafka lost records before Hookline read them, newest first',
      options: [new Option('--topic <topic>', 'only those in this topic'), ...LISTING],
      load: async () => (await import('../sources/gaps.js')).listGaps,
    },
    {
      usage: 'acknowledge <id>',
      summary: 'mark a gap as dealt with, which ends its alert',
      load: async () => (await import('../sources/gaps.js')).acknowledgeGap,
    },
  );
}
