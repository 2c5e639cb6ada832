import { IsNull, type EntityManager } from 'typeorm';
import { InvalidSettings, SecretBox, type Settings } from '#core';
import { Vault } from '#pipeline';
import { reasonOf } from '#runtime';
import {
  Endpoint,
  OLDEST_POSTGRES,
  SourceGap,
  describeSchema,
  factsOfGap,
  inspectServer,
  inspectSession,
  isBeyondMigrating,
  openDatabase,
  ownFaults,
  pendingMigrations,
  readBacklog,
  readDatabaseUrl,
  readSchemaState,
  schemaAdvice,
  sqlStateOf,
  storedKeyIds,
  tlsAdviceFor,
  tlsWeaknessOf,
  tryWriting,
} from '#store';
import { KEY_VARIABLES, holdsKeys } from '../settings/encryption-keys.js';
import type { PartialSettings } from '../settings/partial-settings.js';
import { describeGap } from '../sources/describe-gap.js';
import {
  failed,
  ok,
  promptly,
  runChecks,
  skipped,
  someOf,
  warning,
  type Finding,
  type Verdict,
} from './finding.js';

const OVERDUE_SECONDS = 300;

/** An unescaped / ? or # makes the rest of a password parse as the host or database, which errors would then quote. */
const UNESCAPED_PASSWORD = /^\w+:\/\/[^/?#@]*:[^@]*[/?#][^=]*@/;

const FIXES_BY_SQL_STATE: Record<string, string> = {
  '28P01': 'Correct the user and password in DATABASE_URL.',
  '28000': "Correct the user in DATABASE_URL, or let it in from this host in the server's pg_hba.conf.",
  '3D000': "Correct the name in DATABASE_URL, or run CREATE DATABASE <name> ENCODING 'UTF8'.",
  '53300': "Raise the server's max_connections, or close idle connections.",
};

const UNDEFINED_FUNCTION = '42883';

const READ_ONLY_FIX = 'Name the primary server in DATABASE_URL, with default_transaction_read_only off.';

const FIXES_FOR_WRITES: [evidence: RegExp, fix: string][] = [
  [/^25006/, READ_ONLY_FIX],
  [
    /^42501|permission denied/,
    "Connect as the user that owns Hookline's tables, or grant this one all privileges on its tables, sequences and functions.",
  ],
  [/^42(P01|703)/, "Undo the change to Hookline's tables, or restore a backup."],
  [/^2200H/, 'Run ALTER SEQUENCE <name> NO MAXVALUE.'],
  [/^53/, 'Give Postgres more disk, memory or connections, whichever it names.'],
];

export async function checkPostgres(partial: PartialSettings): Promise<Finding[]> {
  const check = 'postgres.connection';
  const url = partial.using('DATABASE_URL')?.databaseUrl;
  if (!url) return [{ check, ...skipped('Needs DATABASE_URL') }];
  let database;
  try {
    database = await promptly(openDatabase(url));
  } catch (error) {
    return [{ check, ...explainFailure(url, error) }];
  }
  const db = database.manager;
  const findings = await runChecks(
    {
      'postgres.version': () => checkVersion(db),
      'postgres.encoding': () => checkEncoding(db),
      'postgres.rights': () => checkRights(db),
      'postgres.session': () => checkSession(db),
      'postgres.migrations': () => checkMigrations(db),
      'postgres.writes': () => checkWrites(db),
      'postgres.encryption_key': () => checkKey(db, partial.using(...KEY_VARIABLES)),
      'postgres.own_faults': () => checkOwnFaults(db, partial.using(...KEY_VARIABLES)),
      'postgres.overdue': () => checkOverdue(db),
      'postgres.source_gaps': () => checkGaps(db),
    },
    "Connect as the user that owns Hookline's tables, and look in pg_stat_activity for a query that locks them.",
  );
  // Not awaited, since a query that hangs would block it.
  void database.destroy().catch(() => undefined);
  return [{ check, ...judgeTls(url) }, ...findings];
}

function judgeTls(url: string): Verdict {
  const weakness = tlsWeaknessOf(url);
  if (!weakness) return ok(`Postgres answers${readDatabaseUrl(url).ssl ? ' over TLS' : ''}`);
  return warning(
    weakness,
    "Use sslmode=verify-full, with your provider's CA file as sslrootcert, or sslmode=disable on a network that you trust.",
  );
}

function explainFailure(url: string, error: unknown): Verdict {
  const { code = '' } = error as { code?: string };
  if (UNESCAPED_PASSWORD.test(url) || error instanceof URIError || code === 'ERR_INVALID_URL') {
    return failed(
      'Could not connect, and DATABASE_URL looks malformed',
      'Write it as postgres://user:password@host:5432/database, and percent-encode any / ? # @ or % in the password.',
    );
  }
  if (error instanceof InvalidSettings) {
    return failed(error.message, 'Correct the parameters of DATABASE_URL.');
  }
  return failed(
    `Could not connect: ${reasonOf(error)}`,
    tlsAdviceFor(error) ??
      FIXES_BY_SQL_STATE[code] ??
      'Check the host, port and sslmode in DATABASE_URL, that Postgres runs, and that no firewall is in the way.',
  );
}

async function checkVersion(db: EntityManager): Promise<Verdict> {
  const { majorVersion: major } = await inspectServer(db);
  if (major >= OLDEST_POSTGRES) return ok(`Postgres ${major}`);
  return failed(`Postgres ${major} is too old`, `Upgrade to Postgres ${OLDEST_POSTGRES} or later.`);
}

async function checkEncoding(db: EntityManager): Promise<Verdict> {
  const { encoding } = await inspectServer(db);
  if (encoding === 'UTF8') return ok(encoding);
  return failed(
    `The database is encoded as ${encoding}`,
    "Run CREATE DATABASE <name> TEMPLATE template0 ENCODING 'UTF8', and name that one in DATABASE_URL.",
  );
}

async function checkRights(db: EntityManager): Promise<Verdict> {
  const { isReadOnly, mayCreate } = await inspectServer(db);
  if (isReadOnly) {
    return failed('The database is read-only', READ_ONLY_FIX);
  }
  if (mayCreate) return ok('The user may create tables and functions');
  return failed(
    'The user may not create tables and functions',
    "As the database's owner, run GRANT CREATE ON SCHEMA public TO <user>.",
  );
}

async function checkSession(db: EntityManager): Promise<Verdict> {
  const { isPooled, lostSettings } = await inspectSession(db);
  if (lostSettings.length > 0) {
    return warning(
      `Hookline's value is not in force for ${lostSettings.join(', ')}`,
      'Connect directly, or through PgBouncer in transaction or session mode.',
    );
  }
  return ok(
    isPooled
      ? "Through a pooler, so timeouts and planner settings are set for each transaction. The statement timeout does not cover the wait in the pooler's queue"
      : 'Timeouts and planner settings are set for each connection',
  );
}

async function checkMigrations(db: EntityManager): Promise<Verdict> {
  const schema = await readSchemaState(db);
  const state = describeSchema(schema);
  if (schema.fit === 'usable') return ok(`None is pending. ${state}`);
  if (isBeyondMigrating(schema)) return failed(state, schemaAdvice(schema));
  return warning(
    `Pending: ${someOf(schema.pending)}. ${state}`,
    'Run `hookline migrate`, or let `hookline serve` apply them as it starts.',
  );
}

async function checkWrites(db: EntityManager): Promise<Verdict> {
  if ((await pendingMigrations(db)).length > 0) return skipped('Needs the migrations');
  const failure = await tryWriting(db);
  if (!failure) return ok('A trial event and its attempt were stored, and rolled back');
  const [sqlState = '', reason] = [sqlStateOf(failure.error), reasonOf(failure.error)];
  const detail = `Postgres does not let Hookline ${failure.stage}: ${reason}`;
  // Functions are installed at start, so they are also missing if this version has never run.
  if (sqlState === UNDEFINED_FUNCTION) {
    return warning(detail, "Run `hookline migrate`, which installs this version's functions.");
  }
  return failed(
    detail,
    FIXES_FOR_WRITES.find(([evidence]) => evidence.test(`${sqlState} ${reason}`))?.[1] ??
      "Remove or mend the trigger, constraint, policy or partitioning that was added to Hookline's tables. Events wait until then.",
  );
}

async function checkKey(db: EntityManager, settings: Settings | undefined): Promise<Verdict> {
  if (!settings) return skipped('Needs valid encryption keys');
  const stored = await storedKeyIds(db);
  if (stored.length === 0) return ok('The database has no key yet, and will take this one');
  if (holdsKeys(settings, stored)) return ok('It fits the database');
  return failed(
    "HOOKLINE_ENCRYPTION_KEY is not the key that this database's secrets are encrypted with",
    'Set it to that key. If you are changing keys, give the former one as HOOKLINE_OLD_ENCRYPTION_KEY.',
  );
}

async function checkOwnFaults(db: EntityManager, settings: Settings | undefined): Promise<Verdict> {
  if ((await pendingMigrations(db)).length > 0) return skipped('Needs the migrations');
  const endpoints = await db.find(Endpoint, {
    select: {
      id: true,
      paused: true,
      secret: true,
      nextSecret: true,
      headers: true,
      tls: true,
      auth: true,
      destination: true,
    },
  });
  // With the wrong key nothing can be decrypted, and the check of the key says so.
  if (settings && holdsKeys(settings, await storedKeyIds(db))) {
    const vault = new Vault(new SecretBox(settings.encryptionKey, settings.oldEncryptionKey));
    const damaged = endpoints.filter((endpoint) => !vault.open(endpoint)).map(({ id }) => id);
    if (damaged.length > 0) {
      return failed(
        `The secrets of ${someOf(damaged)} cannot be decrypted, so nothing is sent there`,
        'Run `hookline webhooks rotate-secret stage <id>`, give the receiver the new secret, and set any custom headers and TLS settings again.',
      );
    }
  }
  // A paused webhook's deliveries are not tried, so their fault may have been mended since.
  const paused = new Set(endpoints.filter(({ paused }) => paused).map(({ id }) => id));
  const faults = (await ownFaults(db)).filter(({ webhookId }) => !paused.has(webhookId));
  if (faults.length === 0) return ok("No delivery waits because of a fault of Hookline's own");
  return failed(
    `Requests could not be made for ${someOf(faults.map(({ webhookId, code }) => `${webhookId} (${code})`))}`,
    'For internal.undecryptable, restart the delivery processes with the current HOOKLINE_ENCRYPTION_KEY. For internal.error, report the reason in their log as a bug.',
  );
}

async function checkOverdue(db: EntityManager): Promise<Verdict> {
  if ((await pendingMigrations(db)).length > 0) return skipped('Needs the migrations');
  const seconds = Math.round((await readBacklog(db)).overdueSeconds.nothing);
  if (seconds <= OVERDUE_SECONDS) return ok(`No delivery has waited over ${OVERDUE_SECONDS} s for Hookline`);
  return warning(
    `A delivery has been due for ${seconds} s, and its webhook does not hold it back`,
    'Check /health/ready on the delivery and retry roles. If they are ready, add delivery processes.',
  );
}

async function checkGaps(db: EntityManager): Promise<Verdict> {
  if ((await pendingMigrations(db)).length > 0) return skipped('Needs the migrations');
  const gaps = await db.find(SourceGap, { where: { acknowledgedAt: IsNull() }, order: { seq: 'DESC' } });
  if (gaps.length === 0) return ok('No gap waits to be acknowledged');
  return failed(
    someOf(
      gaps.map(factsOfGap).map((gap) => `${gap.id} (${gap.topic}/${gap.partition}: ${describeGap(gap)})`),
    ),
    'Have the producers publish those events again, then run `hookline sources acknowledge <id>`.',
  );
}
