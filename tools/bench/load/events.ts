import { createRequire } from 'node:module';
import { keyStride, tenantOf, type Plan } from '../scenarios.js';

export const EVENT_TYPE = 'invoice.paid';

export const MARKER = 'seq-';
const MAX_DIGITS = 10;
const BYTES_PER_LINE = 96;

export interface BenchEvent {
  tenant: string;
  type: string;
  key?: string;
  data: object;
}

type Content = Pick<BenchEvent, 'type' | 'data'>;

export function tenantName(tenant: number): string {
  return `tenant-${tenant}`;
}

/** Makes the planned events, each marked with its sequence number. */
export function eventMaker(plan: Plan): (sequence: number) => BenchEvent {
  const contentOf = plan.github ? githubPayloads() : invoices(plan);
  const stride = keyStride(plan);
  return (sequence) => ({
    tenant: tenantName(tenantOf(sequence, plan)),
    key: stride ? `order-${sequence % stride}` : undefined,
    ...contentOf(sequence),
  });
}

function githubPayloads(): (sequence: number) => Content {
  const definitions = createRequire(import.meta.url)('@octokit/webhooks-examples') as {
    name: string;
    examples: object[];
  }[];
  const payloads = definitions.flatMap(({ name, examples }) =>
    examples.map((data) => ({ type: name, data })),
  );
  return (sequence) => {
    const { type, data } = payloads[sequence % payloads.length] as Content;
    return { type, data: { mark: `${MARKER}${sequence}`, ...data } };
  };
}

function invoices(plan: Plan): (sequence: number) => Content {
  const lines = Array.from({ length: Math.round(plan.bytes / BYTES_PER_LINE) }, (_, index) => ({
    sku: `sku_${index * 7919}`,
    description: 'Monthly plan, billed in advance',
    quantity: 1 + (index % 5),
    amount: 1999 + index,
  }));
  return (sequence) => ({
    type: EVENT_TYPE,
    data: { ref: `${MARKER}${sequence}`, lines },
  });
}

/** Finds the mark without parsing the JSON, since the receiver shares its cores with the service. */
export function sequenceIn(body: Buffer): number {
  const start = body.indexOf(MARKER) + MARKER.length;
  return parseInt(body.toString('latin1', start, start + MAX_DIGITS), 10);
}

/** The same, for each event of a batch. */
export function sequencesIn(batch: Buffer): number[] {
  const sequences = [];
  for (let at = batch.indexOf(MARKER); at >= 0; at = batch.indexOf(MARKER, at + 1)) {
    sequences.push(sequenceIn(batch.subarray(at)));
  }
  return sequences;
}
