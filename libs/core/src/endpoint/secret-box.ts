import { createCipheriv, createDecipheriv, hkdfSync, randomBytes } from 'node:crypto';

const CIPHER = 'aes-256-gcm';
const KEY_ID_BYTES = 8;
const NONCE_BYTES = 12;
const TAG_BYTES = 16;

/** Encrypts secrets at rest. A sealed value is the key's id, a nonce, the ciphertext and the tag. */
export class SecretBox {
  /** They name the keys without revealing them. The newest is first. */
  readonly keyIds: [Buffer, ...Buffer[]];
  private readonly keys = new Map<string, Buffer>();

  constructor(encryptionKey: string, oldEncryptionKey?: string) {
    this.keyIds = [this.add(encryptionKey), ...(oldEncryptionKey ? [this.add(oldEncryptionKey)] : [])];
  }

  /** `owner` is authenticated too, so a value copied to another row does not open there. */
  seal(secret: string, owner: string, keyId = this.keyIds[0]): Buffer {
    const nonce = randomBytes(NONCE_BYTES);
    const cipher = createCipheriv(CIPHER, this.keyOf(keyId), nonce).setAAD(Buffer.from(owner));
    return Buffer.concat([keyId, nonce, cipher.update(secret), cipher.final(), cipher.getAuthTag()]);
  }

  /** Undefined if the value was sealed with an unknown key, for another owner, or has been changed. */
  open(sealed: Buffer, owner: string): string | undefined {
    const nonce = sealed.subarray(KEY_ID_BYTES, KEY_ID_BYTES + NONCE_BYTES);
    const ciphertext = sealed.subarray(KEY_ID_BYTES + NONCE_BYTES, -TAG_BYTES);
    try {
      const key = this.keyOf(sealed.subarray(0, KEY_ID_BYTES));
      const decipher = createDecipheriv(CIPHER, key, nonce, { authTagLength: TAG_BYTES })
        .setAAD(Buffer.from(owner))
        .setAuthTag(sealed.subarray(-TAG_BYTES));
      return Buffer.concat([decipher.update(ciphertext), decipher.final()]).toString();
    } catch {
      return undefined;
    }
  }

  private add(encryptionKey: string): Buffer {
    const derive = (purpose: string, bytes: number): Buffer =>
      Buffer.from(hkdfSync('sha256', encryptionKey, 'hookline', purpose, bytes));
    const keyId = derive('key id', KEY_ID_BYTES);
    this.keys.set(keyId.toString('hex'), derive('secrets', 32));
    return keyId;
  }

  private keyOf(keyId: Buffer): Buffer {
    const key = this.keys.get(keyId.toString('hex'));
    if (!key) {
      throw new Error(
        "The database's encryption key has changed; restart with the new HOOKLINE_ENCRYPTION_KEY.",
      );
    }
    return key;
  }
}
