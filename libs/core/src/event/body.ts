import type { Steps } from '../work/steps.js';
import { parseInSteps } from './parse-in-steps.js';

export interface BodyFields {
  id: string;
  type: string;
  apiVersion: string | undefined;
  createdAt: string;
  test?: true;
  /** JSON, which goes in as it is. */
  data: Buffer;
}

/** Marks where `data` starts. It cannot occur in the fields before that, since their quotes are escaped. */
const DATA_MEMBER = ',"data":';
const CLOSING_BRACE = Buffer.from('}');

export function buildBody({ id, type, apiVersion, createdAt, test, data }: BodyFields): Buffer {
  const head = JSON.stringify({ id, type, api_version: apiVersion, created_at: createdAt, test });
  return Buffer.concat([Buffer.from(head.slice(0, -1) + DATA_MEMBER), data, CLOSING_BRACE]);
}

/** The publisher's own bytes within a body. */
export function dataOf(body: Buffer): Buffer {
  return body.subarray(body.indexOf(DATA_MEMBER) + DATA_MEMBER.length, -1);
}

/** The fields before `data`. */
export function headOf(body: Buffer): { type: string; created_at: string } {
  return JSON.parse(`${body.toString('utf8', 0, body.indexOf(DATA_MEMBER))}}`) as ReturnType<typeof headOf>;
}

/** An event's body, parsed once, and only if a filter or a schema asks. */
export class EventContent {
  private time: number | undefined;
  private whole: { data: unknown } | undefined;

  constructor(
    readonly type: string,
    readonly body: Buffer,
    readonly channels?: string[] | null,
  ) {}

  get createdAt(): number {
    return (this.time ??= Date.parse(headOf(this.body).created_at));
  }

  get isParsed(): boolean {
    return this.whole !== undefined;
  }

  /** Prepares `parsed`, with pauses if the body is large. */
  *parse(): Steps<void> {
    this.whole = (yield* parseInSteps(this.body.toString())) as { data: unknown };
  }

  get parsed(): { data: unknown } {
    return (this.whole ??= JSON.parse(this.body.toString()) as { data: unknown });
  }
}
