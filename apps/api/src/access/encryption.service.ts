import { Injectable } from '@nestjs/common';
import { EntityManager, MoreThan } from 'typeorm';
import { z } from 'zod';
import { SecretBox } from '#core';
import { Vault } from '#pipeline';
import {
  Endpoint,
  changeEndpoints,
  coversEncryptionKeys,
  forgetOldEncryptionKeys,
  switchEncryptionKey,
} from '#store';
import { Problem } from '../http/problem.js';

const ENDPOINTS_PER_TRANSACTION = 200;

export const rotationResult = z.object({
  webhooks: z.int().describe('How many had their secrets encrypted afresh.'),
});
export type RotationResult = z.infer<typeof rotationResult>;

/** Moves every stored secret under HOOKLINE_ENCRYPTION_KEY. One that is interrupted can be run again. */
@Injectable()
export class EncryptionService {
  constructor(
    private readonly db: EntityManager,
    private readonly box: SecretBox,
    private readonly vault: Vault,
  ) {}

  async rotate(): Promise<RotationResult> {
    const [keyId] = this.box.keyIds;
    await changeEndpoints(this.db, (db) => this.switchTo(db, keyId).then(() => []));
    let webhooks = 0;
    for (let after: number | undefined = 0; after !== undefined;) {
      const from: number = after;
      const resealed = await changeEndpoints(this.db, (db) => this.resealAfter(db, from));
      webhooks += resealed.length;
      after = resealed.at(-1)?.seq;
    }
    await changeEndpoints(this.db, (db) => forgetOldEncryptionKeys(db, keyId).then(() => []));
    return { webhooks };
  }

  /** Refuses if this process missed a rotation, since it would switch to a key that the others no longer have. */
  private async switchTo(db: EntityManager, keyId: Buffer): Promise<void> {
    if (!(await coversEncryptionKeys(db, this.box.keyIds))) {
      throw new Problem(
        409,
        'the key has changed since this process started; restart it with the new HOOKLINE_ENCRYPTION_KEY',
      );
    }
    await switchEncryptionKey(db, keyId);
  }

  private async resealAfter(db: EntityManager, seq: number): Promise<Endpoint[]> {
    const seal = await this.vault.sealer(db);
    const endpoints = await db.find(Endpoint, {
      where: { seq: MoreThan(seq) },
      order: { seq: 'ASC' },
      take: ENDPOINTS_PER_TRANSACTION,
    });
    for (const endpoint of endpoints) {
      const { id, updatedAt } = endpoint;
      const secrets = this.vault.open(endpoint);
      if (!secrets) {
        throw new Problem(
          409,
          `the secrets of ${id} cannot be decrypted; replace them or delete it, and rotate again`,
        );
      }
      await db.update(Endpoint, { id }, { ...seal(id, secrets), updatedAt });
    }
    return endpoints;
  }
}
