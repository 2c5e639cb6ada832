import { Cluster, PrefixOwner, checkKafkaSecurity } from '#bus';
import { KAFKA_SECURITY_VARIABLES, Topics } from '#core';
import { ownerNoteOf } from '#pipeline';
import { openDatabase, prepareDatabase, readInstallation } from '#store';
import { KEY_VARIABLES, knownKeyIds } from '../settings/encryption-keys.js';
import { readPartialSettings } from '../settings/partial-settings.js';

const NEEDED = [
  'DATABASE_URL',
  'KAFKA_BROKERS',
  'HOOKLINE_PREFIX',
  'HOOKLINE_AUTO_MIGRATE',
  ...KEY_VARIABLES,
  ...KAFKA_SECURITY_VARIABLES,
];

/** Gives the prefix to the database that the environment names, whoever had it. */
export async function claimPrefix(): Promise<void> {
  const partial = readPartialSettings(process.env);
  const settings = partial.using(...NEEDED);
  if (!settings) {
    throw new Error(
      ['Hookline cannot claim a prefix with these settings:', ...partial.problemsWith(...NEEDED)].join(
        '\n  ',
      ),
    );
  }
  const { prefix, databaseUrl } = settings;
  await checkKafkaSecurity(settings.kafkaSecurity);
  await prepareDatabase(databaseUrl, knownKeyIds(settings), { mayMigrate: settings.autoMigrates });
  const database = await openDatabase(databaseUrl);
  const topics = new Topics(prefix);
  const [owner, cluster] = [new PrefixOwner(settings), new Cluster(settings, topics)];
  try {
    const ours = ownerNoteOf(await readInstallation(database.manager));
    if ((await owner.read()) === ours) {
      console.log(`The prefix "${prefix}" already belongs to this database.`);
      return;
    }
    if (await owner.isInUse()) {
      throw new Error(
        `A Hookline still runs under the prefix "${prefix}". Stop it first. One that was killed counts for 10 more seconds.`,
      );
    }
    await cluster.ensureOwnTopics([topics.replay]);
    await owner.write(ours);
    console.log(`The prefix "${prefix}" now belongs to this database.`);
  } finally {
    await Promise.all([owner.close(), cluster.close(), database.destroy()]);
  }
}
