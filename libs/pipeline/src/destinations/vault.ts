import { Injectable } from '@nestjs/common';
import type { EntityManager } from 'typeorm';
import { SecretBox, type Auth, type DestinationFields } from '#core';
import type { TlsSettings } from '#sender';
import { currentEncryptionKey, type Endpoint } from '#store';

/** What an endpoint keeps encrypted. */
export interface Secrets {
  secret: string;
  nextSecret: string | null;
  headers: Record<string, string> | null;
  tls: TlsSettings | null;
  auth: Auth | null;
  destination: DestinationFields | null;
}

/** The parts that an endpoint need not have. */
export const NO_SECRETS = { nextSecret: null, headers: null, tls: null, auth: null, destination: null };

/** A part that is damaged, or under a key that this process was not given, is undefined. */
export type ReadableSecrets = Partial<Secrets>;

type SealedSecrets = Pick<Endpoint, keyof Secrets>;
type JsonPart = Exclude<keyof Secrets, 'secret' | 'nextSecret'>;

/** Encrypts and decrypts an endpoint's secrets, each part by itself. */
@Injectable()
export class Vault {
  constructor(private readonly box: SecretBox) {}

  read({ id, ...sealed }: SealedSecrets & { id: string }): ReadableSecrets {
    const json = <Part extends JsonPart>(part: Part): ReadableSecrets[Part] => {
      const text = sealed[part] && this.box.open(sealed[part], `${id}/${part}`);
      return (text && JSON.parse(text)) as ReadableSecrets[Part];
    };
    return {
      secret: this.box.open(sealed.secret, id),
      nextSecret: sealed.nextSecret && this.box.open(sealed.nextSecret, id),
      headers: json('headers'),
      tls: json('tls'),
      auth: json('auth'),
      destination: json('destination'),
    };
  }

  /** Undefined unless every part can be read. */
  open(endpoint: SealedSecrets & { id: string }): Secrets | undefined {
    const secrets = this.read(endpoint);
    return Object.values<unknown>(secrets).includes(undefined) ? undefined : (secrets as Secrets);
  }

  /** Call it in `changeEndpoints`. It seals the parts that it is given with the database's current key. */
  async sealer(
    transaction: EntityManager,
  ): Promise<(id: string, secrets: Partial<Secrets>) => Partial<SealedSecrets>> {
    const keyId = await currentEncryptionKey(transaction);
    return (id, { secret, nextSecret, ...parts }) => {
      const json = (part: JsonPart): Buffer | null | undefined =>
        parts[part] && this.box.seal(JSON.stringify(parts[part]), `${id}/${part}`, keyId);
      return {
        secret: secret === undefined ? secret : this.box.seal(secret, id, keyId),
        nextSecret: typeof nextSecret === 'string' ? this.box.seal(nextSecret, id, keyId) : nextSecret,
        headers: json('headers'),
        tls: json('tls'),
        auth: json('auth'),
        destination: json('destination'),
      };
    };
  }
}
