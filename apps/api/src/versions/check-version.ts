import { isVersion, type Settings } from '#core';
import { Problem } from '../http/problem.js';

/**
 * Refuses a version that does not exist yet, whose shape would change under whoever uses it. `before` is let through,
 * so that the rest of a resource can be changed while HOOKLINE_API_VERSION is lower, or not set.
 */
export function checkVersion(
  { apiVersion: current }: Pick<Settings, 'apiVersion'>,
  version: string | null | undefined,
  before?: string | null,
  field = 'api_version',
): void {
  if (!version || version === before || (isVersion(current) && version <= current)) return;
  const message = isVersion(current)
    ? `must not be later than the current version, ${current}`
    : 'cannot be used until the operator names a current version, as a date';
  throw Problem.inField(field, message);
}
