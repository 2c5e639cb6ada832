import { headOf } from './body.js';

/** An event's body, parsed once, and only if a filter or a schema asks. */
export class EventContent {
  private time: number | undefined;
  private whole: { data: unknown } | undefined;

  constructor(
    readonly type: string,
    readonly body: Buffer,
  ) {}

  get createdAt(): number {
    return (this.time ??= Date.parse(headOf(this.body).created_at));
  }

  get parsed(): { data: unknown } {
    return (this.whole ??= JSON.parse(this.body.toString()) as { data: unknown });
  }
}
