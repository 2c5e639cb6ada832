/** `JSON.stringify`, but a bigint is written with all its digits, and NaN or Infinity throws instead of becoming null. */
export function exactJson(value: Record<string, unknown>): string;
export function exactJson(value: unknown): string | undefined;
export function exactJson(value: unknown): string | undefined {
  // Node 20 has no `JSON.rawJSON`, so a bigint passes through as a string that no data can imitate.
  let mark: string | undefined;
  const json = JSON.stringify(value, (_name, member: unknown) => {
    if (typeof member === 'number' && !Number.isFinite(member)) throw new RangeError(`it holds ${member}`);
    return typeof member === 'bigint' ? `${(mark ??= crypto.randomUUID())}${member.toString()}` : member;
  }) as string | undefined;
  return mark === undefined ? json : json?.replace(new RegExp(`"${mark}(-?\\d+)"`, 'g'), '$1');
}
