export interface FieldProblem {
  field: string;
  message: string;
}

export function describeProblems(problems: FieldProblem[]): string {
  return problems.map(({ field, message }) => `${field} ${message}`).join('; ');
}

/** Why some bytes are not an event. It never quotes them, so it is safe to log. */
export class InvalidEvent {
  /** These fields of the event, as far as they could be read, so that erasure can find the rejected record. */
  subject: { tenant?: string; tenants?: string[]; id?: string; key?: Buffer | null; tags?: string[] } = {};

  constructor(
    readonly reason: string,
    readonly fields: FieldProblem[] = [],
  ) {}

  static inFields(fields: FieldProblem[]): InvalidEvent {
    return new InvalidEvent(describeProblems(fields), fields);
  }
}

/** Thrown while an event is being read. `assembleEvent` catches it and returns its `InvalidEvent`. */
export class Unreadable extends Error {
  constructor(readonly invalid: InvalidEvent) {
    super(invalid.reason);
  }

  static because(reason: string): Unreadable {
    return new Unreadable(new InvalidEvent(reason));
  }

  static inField(field: string, message: string): Unreadable {
    return new Unreadable(InvalidEvent.inFields([{ field, message }]));
  }
}

export function unlessUnreadable<Value>(read: () => Value): Value | undefined {
  try {
    return read();
  } catch (error) {
    if (error instanceof Unreadable) return undefined;
    throw error;
  }
}
