// The client's side of SCRAM (RFC 5802), as Kafka has it: no channel binding, and the password as plain UTF-8.
import { createHash, createHmac, pbkdf2, randomBytes } from 'node:crypto';
import { promisify } from 'node:util';
import { SendFailure } from '#sender';

/** What Kafka lets a credential have. More would let a broker spend the process's time. */
const ITERATIONS = { least: 4096, most: 16_384 };
const GS2_HEADER = 'n,,';
const DIGESTS = {
  'SCRAM-SHA-256': { hash: 'sha256', bytes: 32 },
  'SCRAM-SHA-512': { hash: 'sha512', bytes: 64 },
};

interface ScramUser {
  tenant: string;
  mechanism: keyof typeof DIGESTS;
  username: string;
  password: string;
}

const lastHashing = new Map<string, Promise<unknown>>();

/** `exchange` sends one message, and gives the server's. @throws SendFailure */
export async function scram(
  { tenant, mechanism, username, password }: ScramUser,
  exchange: (message: string) => Promise<string>,
): Promise<void> {
  const { hash, bytes } = DIGESTS[mechanism];
  const hmac = (key: Buffer, text: string): Buffer => createHmac(hash, key).update(text).digest();
  const ownNonce = randomBytes(18).toString('hex');
  const first = `n=${username.replaceAll('=', '=3D').replaceAll(',', '=2C')},r=${ownNonce}`;
  const challenge = await exchange(GS2_HEADER + first);

  const [, nonce, salt = '', count] = /^r=([^,]+),s=([^,]+),i=(\d+)(?:,|$)/.exec(challenge) ?? [];
  if (!nonce?.startsWith(ownNonce)) throw failure('sent a SCRAM challenge that is not valid');
  const iterations = Number(count);
  if (iterations < ITERATIONS.least || iterations > ITERATIONS.most) {
    throw failure(`asks for ${iterations} SCRAM iterations, not ${ITERATIONS.least} to ${ITERATIONS.most}`);
  }
  const salted = await oneAtATime(tenant, () =>
    promisify(pbkdf2)(password, Buffer.from(salt, 'base64'), iterations, bytes, hash),
  );

  const last = `c=${btoa(GS2_HEADER)},r=${nonce}`;
  const transcript = [first, challenge, last].join();
  const clientKey = hmac(salted, 'Client Key');
  const signature = hmac(createHash(hash).update(clientKey).digest(), transcript);
  const proof = Buffer.from(clientKey.map((byte, index) => byte ^ signature.readUInt8(index)));
  const [verdict] = (await exchange(`${last},p=${proof.toString('base64')}`)).split(',');
  if (verdict?.startsWith('e=')) {
    throw new SendFailure('service.credentials', `Kafka did not accept the credentials: ${verdict.slice(2)}`);
  }
  if (verdict !== `v=${hmac(hmac(salted, 'Server Key'), transcript).toString('base64')}`) {
    throw failure('could not prove that it knows the password');
  }
}

/** Node has four threads for such work, and one tenant's brokers must not fill them. */
function oneAtATime(tenant: string, work: () => Promise<Buffer>): Promise<Buffer> {
  const done = (lastHashing.get(tenant) ?? Promise.resolve()).then(work, work).finally(() => {
    if (lastHashing.get(tenant) === done) lastHashing.delete(tenant);
  });
  lastHashing.set(tenant, done);
  return done;
}

function failure(what: string): SendFailure {
  return new SendFailure('service.misconfigured', `The broker ${what}.`);
}
