export interface FieldProblem {
  field: string;
  message: string;
}

export function describeProblems(problems: FieldProblem[]): string {
  return problems.map(({ field, message }) => `${field} ${message}`).join('; ');
}

/** Why some bytes are not an event. It never quotes them, so it is safe to log. */
export class InvalidEvent {
  /** As much as could be read of whose it is, so that erasure can find its record. */
  subject: { tenant?: string; id?: string; key?: Buffer | null } = {};

  constructor(
    readonly reason: string,
    readonly fields: FieldProblem[] = [],
  ) {}

  static inFields(fields: FieldProblem[]): InvalidEvent {
    return new InvalidEvent(describeProblems(fields), fields);
  }
}

/** Carries an `InvalidEvent` out of the depths of reading one. */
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
