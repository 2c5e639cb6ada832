import { Option, type Command } from 'commander';
import type { ConnectionOptions, Context } from '../client/connection.js';

export interface CommonOptions extends ConnectionOptions {
  json?: boolean;
}

interface Description {
  /** Its name and arguments. */
  usage: string;
  summary: string;
  options?: Option[];
  /** Shown at the end of its help. */
  notes?: string;
}

/** A command's function. It gets the common options or the context, then its arguments, then its own options. */
type Action<First> = (first: First, ...rest: never[]) => Promise<void>;

interface Definition<First> extends Description {
  /** Imports the action, so that a command costs nothing until it runs. */
  load: () => Promise<Action<First>>;
}

const COMMON_OPTIONS = [
  new Option('--json', 'print JSON, for scripts'),
  new Option(
    '--url <url>',
    "Hookline's address (default: HOOKLINE_URL, or the `hookline dev` of this folder)",
  ),
  new Option(
    '--key <key>',
    'the API key (default: HOOKLINE_API_KEY, HOOKLINE_ADMIN_KEY, or that of `hookline dev`)',
  ),
];

/** Adds a command that connects by itself, if it needs to. */
export function defineCommand(
  parent: Command,
  { usage, summary, options = [], notes, load }: Definition<CommonOptions>,
): void {
  const command = parent.command(usage).description(summary);
  for (const option of [...options, ...COMMON_OPTIONS]) command.addOption(option);
  if (notes) command.addHelpText('after', `\n${notes}`);
  command.action(async () => {
    const { reportFailure } = await import('../client/failures.js');
    const { url, key, json, ...own } = command.opts<CommonOptions>();
    const action = await load();
    await action({ url, key, json }, ...(command.processedArgs as never[]), own as never).catch(
      reportFailure,
    );
  });
}

/** Adds commands that call the API. */
export function defineApiCommands(parent: Command, ...definitions: Definition<Context>[]): void {
  for (const { load, ...description } of definitions) {
    const connectAndRun: Action<CommonOptions> = async (common, ...rest) => {
      const [{ connect }, action] = await Promise.all([import('../client/connection.js'), load()]);
      await action({ ...(await connect(common)), json: common.json === true }, ...rest);
    };
    defineCommand(parent, { ...description, load: () => Promise.resolve(connectAndRun) });
  }
}
