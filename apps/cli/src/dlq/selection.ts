import type { QueryOf } from '#sdk';

type Terms = Omit<QueryOf<'/api/dead-letters'>, 'limit' | 'cursor'>;

export interface Selection extends Pick<Terms, 'tenant' | 'type' | 'reason' | 'since' | 'until'> {
  webhook?: string;
  response?: number;
  error?: string;
}

/** The options that choose dead letters, by the API's names. */
export function termsOf({ tenant, webhook, type, reason, response, error, since, until }: Selection): Terms {
  return {
    tenant,
    webhook_id: webhook,
    type,
    reason,
    response_status: response,
    last_error: error,
    since,
    until,
  };
}
