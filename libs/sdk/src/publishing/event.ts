/** Stands in for a map of event types to their data. */
export type AnyEvents = Record<string, unknown>;

/** What a publisher or an outbox gives the events that leave these out. */
export interface EventDefaults {
  /** Needed unless the API key or `HOOKLINE_DEFAULT_TENANT` supplies it. */
  tenant?: string;
  api_version?: string;
}

export interface EventFields extends EventDefaults {
  /** Unique within the tenant. Made here if left out. */
  id?: string;
  /** An ordered webhook gets the events of one key in order. */
  key?: string;
  /** Now, if left out. Text is RFC 3339 with a zone. */
  created_at?: Date | string;
  /** In place of `tenant`: up to 100. Each gets its own event with this id, and all are stored or none. */
  tenants?: readonly string[];
  /** Up to 10. A webhook with channels gets only the events that share one. */
  channels?: readonly string[];
  /** Up to 10, such as `customer:cus_9`, to find or erase the event by. No tenant sees them. */
  tags?: readonly string[];
  /** Nothing is sent before this time, which may be 90 days ahead. */
  deliver_at?: Date | string;
}

/** An event of any type in `Events`, with the data of that type. */
export type EventOf<Events = AnyEvents> = {
  [Type in keyof Events & string]: EventFields & { type: Type; data: Events[Type] };
}[keyof Events & string];

/** An event whose id and bytes are fixed, so that Hookline knows it when it comes again. */
export interface EncodedEvent {
  id: string;
  key: string | undefined;
  json: string;
  bytes: number;
}
