import type { QueryOf } from '#sdk';
import type { Context } from '../client/connection.js';
import { printList, type ListOptions } from '../terminal/listing.js';
import { shortTime } from '../terminal/words.js';

interface Search
  extends
    ListOptions,
    Pick<QueryOf<'/api/audit'>, 'tenant' | 'user' | 'action' | 'target' | 'since' | 'until'> {
  byKey?: string;
}

export function listAuditEntries(context: Context, options: Search): Promise<void> {
  const { tenant, user, byKey: key, action, target, since, until } = options;
  return printList(context, options, {
    of: 'audit entries',
    rows: (limit) =>
      context.api.list('/api/audit', { query: { tenant, user, key, action, target, since, until, limit } }),
    columns: {
      at: ({ at }) => shortTime(at),
      action: (entry) => entry.action,
      status: (entry) => entry.status,
      tenant: (entry) => entry.tenant,
      target: (entry) => entry.target,
      address: (entry) => entry.address,
      key: (entry) => entry.key_name,
      user: (entry) => entry.user,
    },
  });
}
