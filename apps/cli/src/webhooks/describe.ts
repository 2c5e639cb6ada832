import type { Schemas } from '#sdk';
import { details } from '../terminal/table.js';
import { shortTime } from '../terminal/words.js';

type Webhook = Schemas['Webhook'];

const WHY_DISABLED = { manual: 'by a call', gone: 'it answered 410', failing: 'it kept failing' };

export function stateOf({ condition }: Webhook): string {
  return condition === 'healthy' ? 'active' : condition;
}

export function describeWebhook(webhook: Webhook): string {
  const { disabled_reason, staged_secret, rate_limit, timeout, tls, destination, batch } = webhook;
  return details({
    Webhook: webhook.id,
    Tenant: webhook.tenant,
    URL: destination ? null : webhook.url,
    Destination: destination && JSON.stringify(destination),
    Events: webhook.events.join(', '),
    State: stateOf(webhook) + (disabled_reason ? ` (${WHY_DISABLED[disabled_reason]})` : ''),
    'Failing since': shortTime(webhook.failing_since),
    Breaker: webhook.breaker === 'open' ? 'open; deliveries wait, and only probes are sent' : null,
    Description: webhook.description,
    'External id': webhook.external_id,
    'Svix id': webhook.svix_id,
    Contact: webhook.contact_email,
    Metadata: Object.entries(webhook.metadata)
      .map((pair) => pair.join('='))
      .join(', '),
    Channels: webhook.channels?.join(', '),
    Filter: webhook.filter && JSON.stringify(webhook.filter),
    'Deliver from': shortTime(webhook.deliver_from),
    'API version': webhook.api_version,
    Format: webhook.format && JSON.stringify(webhook.format),
    Transform:
      webhook.transform && `a script of ${Buffer.byteLength(webhook.transform)} bytes, which --json shows`,
    Headers: Object.keys(webhook.headers).join(', '),
    TLS: listed(tls.has_ca && 'its own authorities', tls.has_client_certificate && 'a client certificate'),
    Auth: webhook.auth && JSON.stringify(webhook.auth),
    'Public key': webhook.public_key,
    'Staged public key': staged_secret?.public_key,
    'Staged secret': staged_secret && `activates ${shortTime(staged_secret.activates_at) ?? 'when told to'}`,
    Sending: listed(
      `${webhook.max_concurrency} at once`,
      rate_limit !== null && `${rate_limit} a second`,
      timeout !== null && `timeout ${timeout} s`,
      batch !== null && `batches of up to ${batch.max_events} within ${batch.max_wait} s`,
      webhook.ordered && 'ordered',
      webhook.retry_client_errors && 'retries 4xx',
    ),
    Retries: webhook.retry_schedule && (webhook.retry_schedule.join(', ') || 'none'),
    Topic: webhook.topic,
    Created: shortTime(webhook.created_at),
  });
}

function listed(...parts: (string | false)[]): string {
  return parts.filter(Boolean).join(', ');
}
