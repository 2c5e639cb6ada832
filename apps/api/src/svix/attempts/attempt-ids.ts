// An attempt has no id of its own, so its key is encoded as one: 27 characters, as in Svix, with the time first.
import type { AttemptKey } from '#store';
import type { Positions } from '../messages/search-page.js';

const RADIX = 36;
const HIGHEST_ENDPOINT = 2 ** 31 - 2;

export const ATTEMPT_ID = /^atmpt_([\da-z]{10})([\da-z]{11})([\da-z]{6})$/;

const digits = (part: number, width: number): string => part.toString(RADIX).padStart(width, '0');

export const ATTEMPT_IDS: Positions<AttemptKey> = {
  write: ({ at, event, endpoint }) => `atmpt_${digits(at, 10)}${digits(event, 11)}${digits(endpoint, 6)}`,
  /** Any other text gives a key that Postgres can take, and that no attempt has. */
  read: (id) => {
    const parts = ATTEMPT_ID.exec(id)?.slice(1) ?? [];
    const [at = 0, event = 0, endpoint = 0] = parts.map((part) => parseInt(part, RADIX));
    return {
      at,
      event: Math.min(event, Number.MAX_SAFE_INTEGER),
      endpoint: Math.min(endpoint, HIGHEST_ENDPOINT),
    };
  },
};
