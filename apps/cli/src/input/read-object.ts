import { trimmed } from '#core';
import { UsageError } from '../client/exit-code.js';
import { parseJsonObject } from '../commands/parsers.js';
import { bytesOfOption } from './read-input.js';

/** The API checks its fields. The text is never quoted, since it may hold credentials. */
export async function readObject<Fields>(
  flag: string,
  option: string | undefined,
): Promise<Fields | undefined> {
  if (option === undefined) return undefined;
  const text = trimmed(await bytesOfOption(option)).toString();
  try {
    return parseJsonObject(text) as Fields;
  } catch {
    throw new UsageError(`${flag} must be a JSON object, or @ and the path of a file that holds one.`);
  }
}

/** Drops the flags that were not given, so that they do not overwrite a field when spread. */
export function onlyGiven<Fields extends object>(fields: Fields): Fields {
  return Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== undefined)) as Fields;
}
