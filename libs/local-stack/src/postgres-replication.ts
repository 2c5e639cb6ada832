import pRetry from 'p-retry';
import { runSql } from './create-database.js';

const POLLING = { retries: Infinity, maxRetryTime: 60_000, minTimeout: 20, factor: 1 };

/** Changes a setting of the whole server, and waits until it is in force. */
export async function reconfigure(url: string, name: string, value: string): Promise<void> {
  await runSql(url, `ALTER SYSTEM SET ${name} = '${value}'`);
  await runSql(url, 'SELECT pg_reload_conf()');
  await until(url, `current_setting('${name}') = '${value}'`);
}

/** A standby accepts clients before it has connected to its primary. A primary that stops before then does not wait for it. */
export function untilStreaming(standbyUrl: string): Promise<void> {
  return until(standbyUrl, `EXISTS (SELECT FROM pg_stat_wal_receiver WHERE status = 'streaming')`);
}

export async function detach(standbyUrl: string, primaryUrl: string): Promise<void> {
  const [primary] = await runSql<{ lsn: string }>(primaryUrl, 'SELECT pg_current_wal_flush_lsn() AS lsn');
  await until(standbyUrl, `pg_last_wal_receive_lsn() >= '${String(primary?.lsn)}'`);
  await reconfigure(standbyUrl, 'primary_conninfo', '');
  await until(standbyUrl, 'NOT EXISTS (SELECT FROM pg_stat_wal_receiver)');
}

export async function promote(standbyUrl: string): Promise<void> {
  await runSql(standbyUrl, 'SELECT pg_promote(wait => false)');
  await until(standbyUrl, 'NOT pg_is_in_recovery()');
}

function until(url: string, condition: string): Promise<void> {
  return pRetry(async () => {
    const rows = await runSql(url, `SELECT WHERE ${condition}`);
    if (rows.length === 0) throw new Error(`Postgres never came to ${condition}`);
  }, POLLING);
}
