/** Hookline's envelope. Given a map from each type to its data, it is a union that `type` narrows. */
export type WebhookEvent<Events = Record<string, unknown>> = {
  [Type in keyof Events & string]: {
    id: string;
    type: Type;
    api_version?: string;
    created_at: string;
    data: Events[Type];
  };
}[keyof Events & string];

export interface Webhook<Event = WebhookEvent> {
  /** The event's id, taken from what was signed. Deduplicate by it. */
  id: string;
  /** The parsed body. Its type is the caller's word, and is not checked. */
  event: Event;
  /** The body as it was sent. Read integers beyond 2^53 from here, since `event` has them rounded. */
  body: string;
}
