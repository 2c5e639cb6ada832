/** Hookline's envelope. Given a map from each type to its data, it is a union that `type` narrows. */
export type WebhookEvent<Events = Record<string, unknown>> = {
  [Type in keyof Events & string]: {
    id: string;
    type: Type;
    api_version?: string;
    created_at: string;
    test?: true;
    data: Events[Type];
  };
}[keyof Events & string];

export interface Webhook<Event = WebhookEvent> {
  /** The event's id, taken from what was signed. Deduplicate by it. */
  id: string;
  /** Set if someone sent this as a test, so its data is made up. It is taken from what was signed. */
  test?: true;
  /** The parsed body. Its type is the caller's word, and is not checked. */
  event: Event;
  /** The body as it was sent. Read integers beyond 2^53 from here, since `event` has them rounded. */
  body: string;
}

/** Hookline lets no publisher use such an id. */
const TEST_ID_PREFIX = 'hookline_test_';

export function webhookOf<Event>(id: string, event: unknown, body: string): Webhook<Event> {
  return { id, ...(id.startsWith(TEST_ID_PREFIX) && { test: true }), event: event as Event, body };
}
