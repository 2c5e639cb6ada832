import { randomUUID } from 'node:crypto';
import { SECOND } from '#core';

/** Longer than a readiness check may take. */
const ANSWER_WITHIN_MS = 4 * SECOND;

type Subject = 'readiness' | 'metrics';

export type SiblingMessage = { from: number; to: number; id: string } & (
  { kind: 'question'; subject: Subject } | { kind: 'answer'; value: unknown }
);

export interface SiblingLink {
  /** This process's place in the group, from 1. */
  number: number;
  count: number;
  send: (message: SiblingMessage) => void;
}

/** Asks and answers the other processes of one `serve --processes`. They share a port, so each reports for all. */
export class Siblings {
  private readonly responders = new Map<Subject, () => Promise<unknown>>();
  private readonly waiting = new Map<string, (value: unknown) => void>();

  constructor(readonly link: SiblingLink = { number: 1, count: 1, send: () => undefined }) {}

  answer(subject: Subject, respond: () => Promise<unknown>): void {
    this.responders.set(subject, respond);
  }

  /** The value is undefined for a process that is starting, stuck or gone. */
  ask<Value>(subject: Subject): Promise<{ number: number; value: Value | undefined }[]> {
    const all = Array.from({ length: this.link.count }, (_, index) => index + 1);
    const others = all.filter((number) => number !== this.link.number);
    return Promise.all(
      others.map(async (number) => ({ number, value: (await this.askOne(number, subject)) as Value })),
    );
  }

  async receive(message: SiblingMessage): Promise<void> {
    const { from, to, id } = message;
    if (message.kind === 'answer') return this.waiting.get(id)?.(message.value);
    const respond = this.responders.get(message.subject);
    const value = await respond?.().catch(() => undefined);
    this.link.send({ kind: 'answer', from: to, to: from, id, value });
  }

  private askOne(to: number, subject: Subject): Promise<unknown> {
    const id = randomUUID();
    return new Promise((resolve) => {
      const settle = (value?: unknown): void => {
        clearTimeout(timer);
        this.waiting.delete(id);
        resolve(value);
      };
      const timer = setTimeout(settle, ANSWER_WITHIN_MS);
      this.waiting.set(id, settle);
      this.link.send({ kind: 'question', from: this.link.number, to, id, subject });
    });
  }
}
