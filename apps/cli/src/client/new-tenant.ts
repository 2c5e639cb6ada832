import { HooklineError } from '#sdk';
import { note } from '../terminal/output.js';
import type { Context } from './connection.js';

/** Runs `make`, and warns if that added the tenant, since an unknown id may be mistyped. */
export async function notingNewTenant<Result>(
  context: Context,
  tenant: string | undefined,
  make: () => Promise<Result>,
): Promise<Result> {
  const isNew = tenant !== undefined && (await isUnknown(context, tenant));
  const result = await make();
  if (isNew) note(`This added the tenant ${tenant}, which had no events. Check how it is spelled.`);
  return result;
}

async function isUnknown({ api }: Context, tenant: string): Promise<boolean> {
  try {
    return !(await api.get('/api/tenants/{tenant}/overview', { path: { tenant } })).data.known;
  } catch (error) {
    // A key that is bound to a tenant may not ask. Any other refusal is left to the call that follows.
    if (error instanceof HooklineError && !error.isUnreachable) return false;
    throw error;
  }
}
