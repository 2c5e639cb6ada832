import { InvalidArgumentError } from 'commander';

/** Parses an option that is a whole number. */
export function atLeast(minimum: number): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= minimum) return Number(text);
    throw new InvalidArgumentError(`Give a whole number of at least ${minimum}.`);
  };
}
