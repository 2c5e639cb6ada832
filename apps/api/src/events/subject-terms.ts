// The terms that find what an event is about: one of its tags, or its key.
import { hash } from 'node:crypto';
import { z } from 'zod';
import { tag } from '#core';
import type { EventTerms, Selection } from '#store';
import type { Caller } from '../access/caller.js';
import { Problem } from '../http/problem.js';

export const eventKey = z.string().min(1, 'must not be empty');

export const subjectTerms = {
  tag: tag.optional().describe("One of the event's `tags`, whole. Not for a tenant's key or portal."),
  key: eventKey.optional().describe("The event's `key`, whole."),
};

interface Subject {
  tag?: string;
  key?: string;
}

/** For a job, which outlasts the erasure of the person that they may name. */
export function hashesOf(
  caller: Caller,
  { tag, key }: Subject,
): Pick<Selection, 'tag_sha256' | 'key_sha256'> {
  if (tag !== undefined && caller.isBound) {
    throw Problem.inField('tag', 'needs a key that is not bound to a tenant', 403);
  }
  return { tag_sha256: tag && hash('sha256', tag), key_sha256: key && hash('sha256', key) };
}

export function termsOf(caller: Caller, { tag, key }: Subject): Pick<EventTerms, 'tagSha256' | 'key'> {
  return { tagSha256: hashesOf(caller, { tag }).tag_sha256, key };
}
