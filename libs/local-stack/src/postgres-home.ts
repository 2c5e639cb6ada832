import { chown, mkdir, open } from 'node:fs/promises';
import { execa } from 'execa';

/** The folder that Postgres owns, and what its processes need to reach it. */
export interface PostgresHome {
  /** The folder's path as Postgres must name it. */
  path: string;
  user?: { name: string; uid: number; gid: number };
  /** To be inherited as descriptor 3. */
  descriptor?: number;
}

/**
 * Postgres refuses to run as root, and the user that it runs as instead may have no way through the folders
 * above its own, such as a private home. So root opens the folder and Postgres reaches it by descriptor,
 * which loosens no permission.
 */
export async function withPostgresHome(
  folder: string,
  work: (home: PostgresHome) => Promise<void>,
): Promise<void> {
  await mkdir(folder, { recursive: true, mode: 0o700 });
  if (process.getuid?.() !== 0) return work({ path: folder });

  const user = await userNamed('postgres').catch(() => userNamed('nobody'));
  await chown(folder, user.uid, user.gid);
  const handle = await open(folder);
  try {
    const path = process.platform === 'linux' ? '/proc/self/fd/3' : folder;
    await work({ path, user, descriptor: handle.fd });
  } finally {
    await handle.close();
  }
}

async function userNamed(name: string): Promise<{ name: string; uid: number; gid: number }> {
  const id = async (flag: string): Promise<number> => Number((await execa('id', [flag, name])).stdout);
  return { name, uid: await id('-u'), gid: await id('-g') };
}
