import { isDeepStrictEqual } from 'node:util';
import { Injectable } from '@nestjs/common';
import {
  clashingHeader,
  faultOfFilter,
  faultOfSecretIn,
  isStaged,
  schemeOf,
  type Filter,
  type RequestFormat,
  type SignatureScheme,
} from '#core';
import type { ReadableSecrets } from '#pipeline';
import { Sender } from '#sender';
import type { Endpoint } from '#store';
import type { Caller } from '../access/caller.js';
import { Problem } from '../http/problem.js';
import { DeliveryRules } from './delivery-rules.js';
import { authAfter, checkOneAuthorization } from './webhook-auth.js';
import { addressAfter, destinationAfter } from './webhook-destination.js';
import { credentialsAfter, requireGivenAgain } from './webhook-credentials.js';
import type { WebhookChanges } from './webhook.schemas.js';

/** The checks on a webhook that its schema cannot make. */
@Injectable()
export class WebhookRules {
  constructor(
    private readonly sender: Sender,
    private readonly delivery: DeliveryRules,
  ) {}

  /** Gives the secrets and the address as the changes leave them. A new webhook has no `before`. */
  check(
    caller: Caller,
    changes: WebhookChanges,
    stored: ReadableSecrets,
    before?: Endpoint,
  ): { secrets: ReadableSecrets; address: Pick<Endpoint, 'url' | 'destinationType'> } {
    const { secret, format = before?.format ?? null } = changes;
    const destination = destinationAfter(changes, stored.destination, caller);
    const address = addressAfter(changes, destination, before);
    if (destination && !isDeepStrictEqual(destination, stored.destination)) {
      this.delivery.checkDestination(caller, destination, before);
    }
    const isNewUrl = destination === null && address.url !== before?.url;
    if (isNewUrl) this.delivery.checkUrl(caller, 'url', address.url);
    const isElsewhere =
      isNewUrl &&
      before !== undefined &&
      (before.destinationType !== null || new URL(address.url).origin !== new URL(before.url).origin);
    if (isElsewhere && caller.isBound) requireGivenAgain(changes, stored);

    const auth = authAfter(changes, stored.auth, { isBound: caller.isBound, isElsewhere });
    if (auth?.type === 'oauth2' && !isDeepStrictEqual(auth, stored.auth)) {
      this.delivery.checkUrl(caller, 'auth.token_url', auth.token_url);
    }

    if (!isDeepStrictEqual(changes.filter, before?.filter)) checkFilter(changes.filter);

    const secrets = {
      ...stored,
      ...credentialsAfter(changes, stored),
      auth,
      destination,
      secret: secret ?? stored.secret,
    };
    this.delivery.checkCombination(changes, secrets, before);
    this.delivery.checkSchedule(changes, before);
    const tlsRefusal = changes.tls && secrets.tls && this.sender.refusalOfTls(secrets.tls);
    if (tlsRefusal) {
      throw Problem.inField(`tls.${tlsRefusal.field}`, tlsRefusal.message);
    }

    const clash =
      (changes.headers !== undefined || changes.format !== undefined) &&
      clashingHeader(format, Object.keys(secrets.headers ?? {}));
    if (clash) {
      const field = changes.headers && clash in changes.headers ? 'headers' : 'format';
      throw Problem.inField(field, `cannot set ${clash}, which is reserved or already sent`);
    }

    checkOneAuthorization(changes, secrets, format);

    if (secret !== undefined) checkSecret(format, secret, changes.signature);
    if (before) checkSecretsStillFit(format, secrets, before);
    return { secrets, address };
  }
}

export function checkFilter(filter: Filter | null | undefined): void {
  const message = filter && faultOfFilter(filter);
  if (message) throw Problem.inField('filter', message);
}

export function checkSecret(format: RequestFormat | null, secret: string, wanted?: SignatureScheme): void {
  const scheme = schemeOf(secret);
  if (wanted && wanted !== scheme) {
    throw Problem.inField('signature', `must be ${scheme}, as the secret is`);
  }
  const message = faultOfSecretIn(format, secret);
  if (!message) return;
  throw Problem.inFields([
    wanted === 'ed25519'
      ? { field: 'signature', message: 'must be hmac in a format that has its own signature header' }
      : { field: 'secret', message },
  ]);
}

/** A stored secret that did not fit the former format either is left alone. */
function checkSecretsStillFit(
  format: RequestFormat | null,
  { secret, nextSecret }: ReadableSecrets,
  before: Endpoint,
): void {
  const latest = nextSecret ?? secret;
  for (const inUse of isStaged(before, Date.now()) ? [secret, latest] : [latest]) {
    const fault = inUse && !faultOfSecretIn(before.format, inUse) && faultOfSecretIn(format, inUse);
    if (fault) {
      throw Problem.inField('format', `needs the secret to be rotated first, since it ${fault}`);
    }
  }
}
