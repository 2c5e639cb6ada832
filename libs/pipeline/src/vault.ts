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

export type SealedSecrets = Pick<Endpoint, keyof Secrets>;

export type Seal = (endpointId: string, secrets: Secrets) => SealedSecrets;

@Injectable()
export class Vault {
  constructor(private readonly box: SecretBox) {}

  /** Undefined if any part is damaged, or under a key that this process was not given. */
  open({ id, ...sealed }: SealedSecrets & { id: string }): Secrets | undefined {
    const secret = this.box.open(sealed.secret, id);
    const nextSecret = sealed.nextSecret && this.box.open(sealed.nextSecret, id);
    const headers = sealed.headers && this.box.open(sealed.headers, `${id}/headers`);
    const tls = sealed.tls && this.box.open(sealed.tls, `${id}/tls`);
    if (secret === undefined || nextSecret === undefined || headers === undefined || tls === undefined) {
      return undefined;
    }
    return {
      secret,
      nextSecret,
      headers: JSON.parse(headers ?? 'null') as Secrets['headers'],
      tls: JSON.parse(tls ?? 'null') as Secrets['tls'],
    };
  }

  /** Call it in `changeEndpoints`. It seals with the database's current key, which every process has. */
  async sealer(transaction: EntityManager): Promise<Seal> {
    const keyId = await currentEncryptionKey(transaction);
    return (id, { secret, nextSecret, headers, tls }) => ({
      secret: this.box.seal(secret, id, keyId),
      nextSecret: nextSecret === null ? null : this.box.seal(nextSecret, id, keyId),
      headers: headers && this.box.seal(JSON.stringify(headers), `${id}/headers`, keyId),
      tls: tls && this.box.seal(JSON.stringify(tls), `${id}/tls`, keyId),
    });
  }
}
