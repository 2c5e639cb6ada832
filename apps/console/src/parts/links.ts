import type { QueryOf } from '@hookline/sdk';

type Terms = Record<string, string | number | null | undefined>;

function withTerms(path: string, terms: Terms): string {
  const given = Object.entries(terms).filter(([, value]) => value !== undefined && value !== null);
  const query = new URLSearchParams(given.map(([name, value]) => [name, String(value)])).toString();
  return query ? `${path}?${query}` : path;
}

/** The console's addresses. Users' own ids go in the query, where `..` or a slash stays part of the id. */
export const to = {
  endpoints: (terms: QueryOf<'/api/webhooks'> = {}): string => withTerms('/endpoints', terms),
  newEndpoint: (tenant?: string): string => withTerms('/endpoints/new', { tenant }),
  endpoint: (id: string): string => `/endpoints/${id}`,
  endpointSettings: (id: string): string => `/endpoints/${id}/settings`,
  endpointTransform: (id: string): string => `/endpoints/${id}/transform`,
  deliveries: (terms: QueryOf<'/api/deliveries'> = {}): string => withTerms('/deliveries', terms),
  delivery: ({ webhook_id, event_id }: { webhook_id: string; event_id: string }): string =>
    withTerms('/deliveries/one', { webhook_id, event_id }),
  events: (terms: QueryOf<'/api/events'> = {}): string => withTerms('/events', terms),
  event: (id: string, tenant: string): string => withTerms('/events/one', { id, tenant }),
  deadLetters: (terms: QueryOf<'/api/dead-letters'> = {}): string => withTerms('/dead-letters', terms),
  rejected: (terms: QueryOf<'/api/rejected-records'> = {}): string => withTerms('/rejected', terms),
  rejectedRecord: (id: string): string => `/rejected/${id}`,
  tenant: (id: string): string => withTerms('/tenants/one', { id }),
  keys: (tenant: string): string => withTerms('/keys', { tenant }),
  audit: (terms: QueryOf<'/api/audit'>): string => withTerms('/audit', terms),
  search: (q: string): string => withTerms('/search', { q }),
};
