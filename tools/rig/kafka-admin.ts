import { Kafka, logLevel, type Admin } from 'kafkajs';

export async function withAdmin<Result>(
  brokers: string[],
  work: (admin: Admin) => Promise<Result>,
): Promise<Result> {
  const admin = new Kafka({ brokers, logLevel: logLevel.NOTHING }).admin();
  await admin.connect();
  try {
    return await work(admin);
  } finally {
    await admin.disconnect();
  }
}

/** Deletes every topic whose name starts with `prefix`, and gives their number. */
export function deleteTopics(brokers: string[], prefix: string): Promise<number> {
  return withAdmin(brokers, async (admin) => {
    const topics = (await admin.listTopics()).filter((topic) => topic.startsWith(prefix));
    await admin.deleteTopics({ topics, timeout: 30_000 });
    return topics.length;
  });
}
