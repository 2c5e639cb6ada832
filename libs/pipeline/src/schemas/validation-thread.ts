// The thread that a `ValidationWorker` starts.
import { parentPort } from 'node:worker_threads';
import { LRUCache } from 'lru-cache';
import { Budget, EventContent, TOO_COSTLY, type FieldProblem } from '#core';
import { Validator, faultOfSchema } from './validator.js';

/** With no body, it asks whether the schema itself can be used. */
export interface Question {
  schema: string;
  body?: Uint8Array;
  steps: number;
}

export interface Answer {
  fault?: string;
  violation?: FieldProblem;
  isTooCostly?: boolean;
}

const validators = new LRUCache<string, Validator>({
  maxSize: 4_000_000,
  // Each has an Ajv of its own, which takes as much room as a few thousand characters of schema.
  sizeCalculation: (_validator, schema) => schema.length + 10_000,
  memoMethod: (schema) => new Validator(schema),
});

function answerTo({ schema, body, steps }: Question): Answer {
  if (!body) return { fault: faultOfSchema(schema) };
  const event = new EventContent('', Buffer.from(body.buffer));
  try {
    const violation = validators.memo(schema).violationIn(event, new Budget(steps));
    return violation === TOO_COSTLY ? { isTooCostly: true } : { violation };
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
    const message = "cannot be checked, since its type's schema refers to itself without end";
    return { violation: { field: 'data', message } };
  }
}

parentPort?.on('message', (question: Question) => parentPort?.postMessage(answerTo(question)));
