/** A record that is left out on purpose. */
export class Skipped {
  constructor(readonly reason: string) {}
}

export const TOMBSTONE = new Skipped('its value is null');
