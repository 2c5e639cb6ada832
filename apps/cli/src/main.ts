#!/usr/bin/env node
import { availableParallelism } from 'node:os';
import { InvalidArgumentError, program } from 'commander';
import { VERSION } from '#version';
import { registerClientCommands } from './commands/index.js';
import { listOf, wholeNumber } from './commands/parsers.js';
import { exitAfterUsage } from './client/exit-code.js';
import { ROLES, type Role } from './serve/roles.js';
import type { ServeOptions } from './serve/serve.js';
import type { PlanOptions } from './installation/topics-plan.js';

function parseRoles(text: string): Role[] {
  const given = listOf(text);
  const roles = ROLES.filter((role) => given.includes(role));
  if (roles.length === 0 || roles.length < given.length) {
    throw new InvalidArgumentError(`Choose from ${ROLES.join(', ')}.`);
  }
  return roles;
}

function parseProcesses(text: string): number {
  return text === 'auto' ? availableParallelism() : wholeNumber(1, 256)(text);
}

program
  .name('hookline')
  .description('Kafka in, signed webhooks out.')
  .version(VERSION)
  .exitOverride(exitAfterUsage);

// Each command is imported when it runs, so that a small one does not wait for the server's code.
program
  .command('serve')
  .description('run Hookline on the Kafka and Postgres that the environment names')
  .option('--roles <roles>', 'the roles to run in this process, separated by commas', parseRoles, [...ROLES])
  .option(
    '--processes <count>',
    'how many processes share the port, or auto for one per core',
    parseProcesses,
    1,
  )
  .action(async (options: ServeOptions) => (await import('./serve/serve.js')).serve(options));

program
  .command('dev')
  .description('run Hookline on a local Kafka and Postgres, which it starts')
  .option('--demo', 'fill it with made-up tenants and live traffic, in a data folder of its own')
  .action(async (options: { demo?: boolean }) => (await import('./dev/dev.js')).dev(options));

program
  .command('migrate')
  .description('apply pending migrations to the Postgres that the environment names, and exit')
  .action(async () => (await import('./installation/migrate.js')).migrate());

program
  .command('claim-prefix')
  .description(
    'hand HOOKLINE_PREFIX to the database that the environment names, from one that is no longer used',
  )
  .action(async () => (await import('./installation/claim-prefix.js')).claimPrefix());

program
  .command('doctor')
  .description('check the settings, Postgres, Kafka, rights and lag, and say how to fix what is wrong')
  .option('--json', 'print JSON instead of a list')
  .action(async (options: { json?: boolean }) => (await import('./doctor/doctor.js')).doctor(options));

registerClientCommands(program);

program
  .command('topics')
  .description("work with Hookline's Kafka topics")
  .command('plan')
  .description(
    'print every topic and ACL that these settings need, for a cluster where Hookline may not create them',
  )
  .option('--principal <principal>', 'whom the ACLs are for', 'User:hookline')
  .option('--json', 'print JSON instead of commands')
  .action(async (options: PlanOptions) =>
    (await import('./installation/topics-plan.js')).printTopicPlan(options),
  );

try {
  await program.parseAsync();
} catch (error) {
  console.error(error instanceof Error ? error.message : error);
  process.exit(1);
}
