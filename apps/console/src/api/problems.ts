import { HooklineError } from '@hookline/sdk';

/** The API's details are lower-case clauses. */
export function sentenceOf({ message }: { message: string }): string {
  return message.charAt(0).toUpperCase() + message.slice(1) + (/[.?!]$/.test(message) ? '' : '.');
}

export function statusOf(error: Error | null): number | undefined {
  return error instanceof HooklineError ? error.status : undefined;
}

export function faultsOf(error: Error | null): { field: string; message: string }[] {
  return error instanceof HooklineError ? (error.problem.errors ?? []) : [];
}

/** What the API said about one field of the body, or about a part of it. */
export function faultIn(error: Error | null, name: string): string | undefined {
  const fault = faultsOf(error).find(({ field }) => field.split('.')[0] === name);
  return fault && sentenceOf(fault);
}
