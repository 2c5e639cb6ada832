import { z } from 'zod';

export const headerName = z
  .string()
  .regex(/^[\w!#$%&'*+.^`|~-]{1,100}$/, 'must be the name of an HTTP header');

/** How requests are laid out for a receiver that was written for another sender. */
export const requestFormat = z.strictObject({
  id_header: headerName.default('X-Webhook-Id'),
  timestamp_header: headerName.default('X-Webhook-Timestamp'),
  signature_header: headerName.default('X-Webhook-Signature'),
  type_header: headerName.nullable().default(null).describe("A header for the event's type."),
  signed: z.enum(['timestamp.body', 'body']).default('timestamp.body'),
  encoding: z.enum(['hex', 'base64']).default('hex'),
  prefix: z
    .string()
    .regex(/^([!-~][ -~]{0,63})?$/, 'must be at most 64 printable ASCII characters')
    .default('sha256='),
  svix_headers: z.boolean().default(false).describe('Repeat the webhook-* headers as svix-*.'),
  id_field: z
    .string()
    .regex(
      /^(?!(type|api_version|created_at|test|data)$)[\w-]{1,64}$/,
      'must be a word that is not already a field of the body',
    )
    .default('id'),
  body: z.enum(['envelope', 'data']).default('envelope'),
  charset: z
    .enum(['utf-8', 'UTF-8'], 'must be utf-8 or UTF-8, since a body is always in that')
    .nullish()
    .describe('Named in `Content-Type`, for a receiver that needs it.'),
});
export type RequestFormat = z.infer<typeof requestFormat>;

export const DEFAULT_FORMAT = requestFormat.parse({});

export const FORMAT_PRESETS = {
  svix: { ...DEFAULT_FORMAT, svix_headers: true, body: 'data' },
  github: {
    ...DEFAULT_FORMAT,
    id_header: 'X-GitHub-Delivery',
    signature_header: 'X-Hub-Signature-256',
    type_header: 'X-GitHub-Event',
    signed: 'body',
    body: 'data',
  },
} satisfies Record<string, RequestFormat>;

const ALWAYS_RESERVED = [
  ...['content-type', 'content-length', 'content-encoding', 'transfer-encoding', 'host', 'user-agent'],
  ...['connection', 'keep-alive', 'upgrade', 'te', 'trailer', 'expect', 'proxy-authorization', 'traceparent'],
  ...['webhook-id', 'webhook-timestamp', 'webhook-signature', 'webhook-test', '__proto__'],
];

/** The first header that would be sent twice, or that belongs to HTTP itself. */
export function clashingHeader(format: RequestFormat | null, customNames: string[]): string | undefined {
  const { id_header, timestamp_header, signature_header, type_header, svix_headers } =
    format ?? DEFAULT_FORMAT;
  const taken = new Set(
    ALWAYS_RESERVED.concat(svix_headers ? ['svix-id', 'svix-timestamp', 'svix-signature'] : []),
  );
  const own = [id_header, timestamp_header, signature_header, `${signature_header}-Next`, type_header ?? []];
  return [...own.flat(), ...customNames].find(
    (header) => taken.size === taken.add(header.toLowerCase()).size,
  );
}

/** Whether it signs as another sender did, in which case the receiver does not check `webhook-signature`. */
export function hasOwnSignature(format: RequestFormat): boolean {
  const parts = ['signature_header', 'signed', 'encoding', 'prefix'] as const;
  return parts.some((part) => format[part] !== DEFAULT_FORMAT[part]);
}
