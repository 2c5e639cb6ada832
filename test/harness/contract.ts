// The formats that users see, declared apart from the product's own types so that a change to them shows.

export interface Event {
  id: string;
  tenant: string;
  type: string;
  data: unknown;
  api_version?: string;
  created_at?: string;
  key?: string;
  channels?: string[];
  deliver_at?: string;
}

/** What a caller may choose, besides the tenant and the secret. */
export interface WebhookOptions {
  events: string[];
  retry_client_errors: boolean;
  max_concurrency: number;
  rate_limit: number | null;
  timeout: number | null;
  ordered: boolean;
  paused: boolean;
  dedicated_topic: boolean;
  description: string;
  metadata: Record<string, string>;
  external_id: string | null;
  contact_email: string | null;
  channels: string[] | null;
  filter: Record<string, unknown> | null;
  deliver_from: string | null;
  format: 'svix' | 'github' | Record<string, unknown> | null;
  transform: string | null;
  headers: Record<string, string> | null;
  tls: { ca?: string; cert?: string; key?: string } | null;
  auth: Record<string, string> | null;
  signature: 'hmac' | 'ed25519';
  batch: { max_events?: number; max_wait?: number } | null;
  retry_schedule: string[] | null;
  destination: ({ type: string } & Record<string, unknown>) | null;
}

export interface Webhook extends WebhookOptions {
  staged_secret: { activates_at: string | null } | null;
  id: string;
  tenant: string;
  url: string;
  active: boolean;
  topic: string;
  breaker: 'closed' | 'open';
  failing_since: string | null;
  disabled_reason: 'manual' | 'gone' | 'failing' | null;
  created_at: string;
  updated_at: string;
}

export type DeliveryStatus = 'pending' | 'retrying' | 'delivered' | 'dead' | 'cancelled';

export interface Diagnosis {
  summary: string;
  advice: string;
}

export interface Delivery {
  diagnosis: Diagnosis | null;
  hold: { reason: string } | null;
  event_id: string;
  event_type: string;
  status: DeliveryStatus;
  response_status: number | null;
  attempt_count: number;
  last_error: string | null;
  dead_reason: string | null;
  delivered_at: string | null;
  next_attempt_at: string | null;
  dead_lettered_at: string | null;
}

export interface Attempt {
  attempted_at: string;
  url: string;
  response_status: number | null;
  duration_ms: number;
  failure: 'timeout' | 'dns' | 'connection' | 'tls' | 'blocked' | null;
  error: string | null;
  diagnosis: Diagnosis | null;
  response_headers: { name: string; value: string }[] | null;
  response_excerpt: string | null;
  response_truncated: boolean;
}

export interface SentRequest {
  method: string;
  url: string;
  headers: { name: string; value: string; masked: boolean }[];
  body: string;
  exact: boolean;
}

export interface DeliveryDetail extends Delivery {
  payload: string;
  attempts: Attempt[];
}

export interface Page<T> {
  data: T[];
  next_cursor: string | null;
}

export interface Problem {
  type: string;
  title: string;
  status: number;
  detail: string;
  errors?: { field: string; message: string }[];
}

export interface Ticket {
  endpoint: number;
  event: number;
  serial: number;
  bytes: number;
  due?: number;
}

export interface DeadLetter {
  tenant: string;
  webhook_id: string;
  url: string;
  event_id: string;
  event_type: string;
  serial: number;
  reason: 'exhausted' | 'refused' | 'disabled' | 'transform';
  last_error: string | null;
  dead_lettered_at: string;
  attempts: Pick<Attempt, 'attempted_at' | 'url' | 'response_status' | 'duration_ms' | 'error'>[];
  payload?: string | null;
  omitted?: string[];
}

export interface RejectedRecord {
  topic: string;
  partition: number;
  offset: string | number;
  reason: string;
  rejected_at: string;
  key_base64?: string | null;
  value_base64?: string | null;
}

export interface Readiness {
  status: 'ready' | 'degraded' | 'unready';
  problems: string[];
}

export interface TopicPlan {
  topics: { name: string; partitions: number; configs: Record<string, string | number> }[];
  acls: { resource_type: string; name: string; pattern_type: string; operations: string[] }[];
}
