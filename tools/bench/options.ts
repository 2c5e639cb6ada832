import { Argument, Command, InvalidArgumentError } from 'commander';
import { atLeast } from '../rig/at-least.js';
import { EXTRA_SCENARIOS, SCENARIOS, WIRE, type Scenario, type StudyPlan } from './scenarios.js';
import { STUDIES, type Part } from './studies/catalogue.js';

export interface ChosenPart extends Part {
  study: string;
  part: number;
}

export interface Options {
  /** With the overrides applied. */
  scenarios: (Scenario & { name: string })[];
  studyParts: ChosenPart[];
  /** Whether `wire` was asked for by name. */
  wire: boolean;
  json: boolean;
  /** A commit that takes turns with the checkout. */
  against: string | undefined;
  turns: number;
  settleMs: number;
  deadlineMs: number;
  /** Environment variables and Node's flags, for `hookline serve`. */
  settings: Record<string, string>;
  nodeFlags: string[];
}

interface Flags extends Partial<StudyPlan> {
  json?: boolean;
  against?: string;
  turns?: number;
  part?: string[];
  settle: number;
  deadline: number;
  set?: Record<string, string>;
  nodeFlag?: string[];
}

const EXTRA = {
  about: 'the scenarios below, and startup',
  names: [...Object.keys(EXTRA_SCENARIOS), 'startup'],
};

export function parseOptions(argv: string[]): Options {
  const choices = { ...SCENARIOS, wire: WIRE, extra: EXTRA, ...EXTRA_SCENARIOS, ...STUDIES };
  const list = Object.entries(choices).map(([name, { about }]) => `  ${name.padEnd(16)}${about}`);
  const command = new Command('npm run bench --')
    .description('Measures Hookline on a Kafka and a Postgres of its own, beside three runs of wire.')
    .addArgument(
      new Argument('[scenario...]', 'those above wire if none is named').choices(Object.keys(choices)),
    )
    .option('--json', 'print the results as JSON')
    .option('--against <commit>', 'take turns with that commit at each scenario, and compare the medians')
    .option(
      '--turns <count>',
      'runs of each scenario on each build (default: 1, or 3 with --against)',
      atLeast(1),
    )
    .option('--part <title...>', 'run only these parts of a study, such as cases of hostile')
    .option('--settle <seconds>', 'wait between registering endpoints and warming up', atLeast(0), 3)
    .option('--deadline <seconds>', 'when a delivery counts as missing', atLeast(1), 120)
    .option('--set <NAME=value>', 'a setting for serve, such as HOOKLINE_TOPIC_BUDGET=0', addSetting)
    .option('--node-flag <flag>', "a flag for serve's Node, such as --node-flag=--cpu-prof", addFlag)
    .optionsGroup("To override the scenarios' numbers, but not wire's:")
    .option('--tenants <count>', 'tenants', atLeast(1))
    .option('--fanout <count>', 'endpoints to a tenant', atLeast(1))
    .option('--bytes <count>', 'the size of an event', atLeast(1))
    .option('--events <count>', "events measured, or the size of a study's backlog", atLeast(1))
    .option('--rate <count>', 'events a second, or 0 for as fast as they are accepted', atLeast(0))
    .option('--answer-ms <ms>', 'how long the receiver takes to answer', atLeast(0))
    .option('--hung-tenants <count>', 'tenants whose endpoints never answer', atLeast(0))
    .option('--fail-percent <count>', 'the share of attempts that fail', atLeast(0))
    .option('--seconds <count>', "the length of a study's timed phases", atLeast(1))
    .addHelpText('after', ['', 'Scenarios:', ...list].join('\n'))
    .parse(argv);

  const {
    json = false,
    against,
    turns = against === undefined ? 1 : 3,
    part: titles,
    settle,
    deadline,
    set = {},
    nodeFlag = [],
    ...overrides
  } = command.opts<Flags>();
  const named = command.args.flatMap((name) => (name === 'extra' ? EXTRA.names : name));
  const names = named.length > 0 ? named : Object.keys(SCENARIOS);
  const parts = names.flatMap((study) =>
    (STUDIES[study]?.parts ?? []).map((chosen, part) => ({
      ...chosen,
      study,
      part,
      plan: { ...chosen.plan, ...overrides },
    })),
  );
  if (against !== undefined && parts.length > 0) command.error('--against compares scenarios, not studies.');
  const known = parts.map(({ title }) => title);
  const unknown = titles?.find((title) => !known.includes(title));
  if (unknown) {
    command.error(`No part is called ${unknown}. The named studies have: ${known.join(', ') || 'none'}.`);
  }
  return {
    scenarios: names.flatMap((name) => {
      const scenario = SCENARIOS[name] ?? EXTRA_SCENARIOS[name];
      return scenario ? [{ ...scenario, name, plan: { ...scenario.plan, ...overrides } }] : [];
    }),
    studyParts: parts.filter(({ title }) => titles?.includes(title) ?? true),
    wire: names.includes('wire'),
    json,
    against,
    turns,
    settleMs: settle * 1000,
    deadlineMs: deadline * 1000,
    settings: set,
    nodeFlags: nodeFlag,
  };
}

function addSetting(text: string, settings: Record<string, string> = {}): Record<string, string> {
  const split = text.indexOf('=');
  if (split < 1) throw new InvalidArgumentError('Give it as NAME=value.');
  return { ...settings, [text.slice(0, split)]: text.slice(split + 1) };
}

function addFlag(flag: string, flags: string[] = []): string[] {
  return [...flags, flag];
}
