import { Injectable } from '@nestjs/common';
import { clashingHeader, type RequestFormat } from '#core';
import type { Secrets } from '#pipeline';
import { Sender } from '#sender';
import type { Caller } from '../access/caller.js';
import { Problem } from '../http/problem.js';
import { MASK, type WebhookChanges } from './webhook.schemas.js';

/** The checks on a webhook that its schema cannot make. */
@Injectable()
export class WebhookRules {
  constructor(private readonly sender: Sender) {}

  /** Gives the secrets as the changes leave them. */
  check(
    caller: Caller,
    changes: WebhookChanges,
    before: { format: RequestFormat | null; secrets: Secrets },
  ): Secrets {
    const {
      url,
      format = before.format,
      headers = before.secrets.headers,
      tls = before.secrets.tls,
    } = changes;
    if (caller.isBound && changes.dedicated_topic !== undefined) {
      throw Problem.inFields([{ field: 'dedicated_topic', message: 'can be set only by the operator' }], 403);
    }
    const refusal = url === undefined ? undefined : this.sender.refusalOf(url);
    if (refusal) throw new Problem(400, `url is refused. ${refusal}`, [{ field: 'url', message: refusal }]);

    const tlsRefusal = changes.tls && this.sender.refusalOfTls(changes.tls);
    if (tlsRefusal) {
      throw Problem.inFields([{ field: `tls.${tlsRefusal.field}`, message: tlsRefusal.message }]);
    }

    const clash = clashingHeader(format, Object.keys(headers ?? {}));
    if (clash) {
      const field = changes.headers && clash in changes.headers ? 'headers' : 'format';
      throw Problem.inFields([{ field, message: `cannot set ${clash}, which is reserved or already sent` }]);
    }
    return { ...before.secrets, headers: headers && unmask(headers, before.secrets.headers ?? {}), tls };
  }
}

/** A value that is given as it was shown keeps what is stored. */
function unmask(given: Record<string, string>, stored: Record<string, string>): Record<string, string> {
  return Object.fromEntries(
    Object.entries(given).map(([name, value]) => {
      if (value !== MASK) return [name, value];
      const kept = Object.entries(stored).find(
        ([storedName]) => storedName.toLowerCase() === name.toLowerCase(),
      );
      if (!kept) {
        throw Problem.inFields([{ field: `headers.${name}`, message: 'is masked, but has no stored value' }]);
      }
      return [name, kept[1]];
    }),
  );
}
