import { SECOND } from '#core';
import { reasonOf, within } from '#runtime';

const TIMEOUT_MS = 6 * SECOND;
const NAMES_SHOWN = 4;

export type Verdict =
  | { status: 'ok' | 'skipped'; detail: string }
  | { status: 'warning' | 'failed'; detail: string; fix: string };

export type Finding = { check: string } & Verdict;

export const ok = (detail: string): Verdict => ({ status: 'ok', detail });
export const skipped = (detail: string): Verdict => ({ status: 'skipped', detail });
export const warning = (detail: string, fix: string): Verdict => ({ status: 'warning', detail, fix });
export const failed = (detail: string, fix: string): Verdict => ({ status: 'failed', detail, fix });

/** Gives a server a few seconds to answer. */
export function promptly<Answer>(question: Promise<Answer>): Promise<Answer> {
  return within(TIMEOUT_MS, question);
}

/** Runs checks side by side. One that throws or hangs fails, with `fix` as its advice. */
export function runChecks(checks: Record<string, () => Promise<Verdict>>, fix: string): Promise<Finding[]> {
  return Promise.all(
    Object.entries(checks).map(async ([check, run]) => ({
      check,
      ...(await promptly(run()).catch((error: unknown) =>
        failed(`Could not check: ${reasonOf(error)}`, fix),
      )),
    })),
  );
}

export function someOf(names: string[]): string {
  const shown = names.slice(0, NAMES_SHOWN).join(', ');
  return names.length > NAMES_SHOWN ? `${shown} and ${names.length - NAMES_SHOWN} more` : shown;
}
