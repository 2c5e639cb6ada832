import { z } from 'zod';

function credential(maxLength: number): z.ZodString {
  return z
    .string()
    .max(maxLength, `must be at most ${maxLength} characters`)
    .regex(/^[^\p{Cc}\p{Cs}]*$/u, 'must not hold a line break or another control character');
}

const NOT_EMPTY = 'must not be empty';

/** A form sends an empty field for one that was left out. */
const optionalText = credential(2048).trim().nullish();

const basic = z.strictObject({
  type: z.literal('basic'),
  username: credential(1024).regex(/^[^:]*$/, 'must not hold a colon, which ends it in the header'),
  password: credential(2048),
});

const oauth2 = z.strictObject({
  type: z.literal('oauth2'),
  token_url: credential(2048).trim().regex(/^\S+$/, 'must be a URL, with no spaces'),
  client_id: credential(1024).trim().min(1, NOT_EMPTY),
  client_secret: credential(2048).trim().min(1, NOT_EMPTY),
  scope: optionalText.describe('Several are separated by spaces.'),
  audience: optionalText,
});

/** How a webhook's requests prove who sends them, besides the signature. */
export const auth = z
  .discriminatedUnion('type', [basic, oauth2], 'must be basic or oauth2')
  .refine((given) => given.type !== 'basic' || given.username + given.password !== '', {
    path: ['username'],
    error: 'must not be empty when the password is',
  })
  .meta({ id: 'Auth' });

export type Auth = z.infer<typeof auth>;
export type OAuthClient = z.infer<typeof oauth2>;

/** The value of the Authorization header, by RFC 7617. */
export function basicAuthorization(username: string, password: string): string {
  return `Basic ${Buffer.from(`${username}:${password}`).toString('base64')}`;
}
