import { Injectable } from '@nestjs/common';
import type { EntityManager } from 'typeorm';
import { SecretBox } from '#core';
import type { TlsSettings } from '#sender';
import { currentEncryptionKey, type Endpoint } from '#store';

/** What an endpoint keeps encrypted. */
export interface Secrets {
  secret: string;
  nextSecret: string | null;
  headers: Record<string, string> | null;
  tls: TlsSettings | null;
}

/** A part that is damaged, or under a key that this process was not given, is undefined. */
export type ReadableSecrets = Partial<Secrets>;

type SealedSecrets = Pick<Endpoint, keyof Secrets>;

/** Encrypts and decrypts an endpoint's secrets, each part by itself. */
@Injectable()
export class Vault {
  constructor(private readonly box: SecretBox) {}

  read({ id, ...sealed }: SealedSecrets & { id: string }): ReadableSecrets {
    const headers = sealed.headers && this.box.open(sealed.headers, `${id}/headers`);
    const tls = sealed.tls && this.box.open(sealed.tls, `${id}/tls`);
    return {
      secret: this.box.open(sealed.secret, id),
      nextSecret: sealed.nextSecret && this.box.open(sealed.nextSecret, id),
      headers: (headers && JSON.parse(headers)) as ReadableSecrets['headers'],
      tls: (tls && JSON.parse(tls)) as ReadableSecrets['tls'],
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
    return (id, { secret, nextSecret, headers, tls }) => ({
      secret: secret === undefined ? secret : this.box.seal(secret, id, keyId),
      nextSecret: typeof nextSecret === 'string' ? this.box.seal(nextSecret, id, keyId) : nextSecret,
      headers: headers && this.box.seal(JSON.stringify(headers), `${id}/headers`, keyId),
      tls: tls && this.box.seal(JSON.stringify(tls), `${id}/tls`, keyId),
    });
  }
}
