// How staff sign in, and which proxies are trusted to give a caller's address.
import { z } from 'zod';
import { DAY, durationText, millisecondsOf } from './duration.js';
import { baseUrl } from './portal-settings.js';

/** Someone whose groups give several roles gets the first of these. */
export const STAFF_ROLES = ['admin', 'read', 'support'] as const;
export type StaffRole = (typeof STAFF_ROLES)[number];

export interface OidcSettings {
  /** With no slash at its end. */
  issuer: string;
  clientId: string;
  clientSecret: string;
  roles: { group: string; role: StaffRole }[];
  groupsClaim: string;
  /** Undefined if they are chosen from what the provider offers. */
  scopes: string[] | undefined;
  signInLifetimeMs: number;
}

export interface AccessSettings {
  trustedProxies: string[];
  oidc: OidcSettings | undefined;
}

const words = z.string().transform((text) => text.split(/[\s,]+/).filter(Boolean));

const proxy = z
  .union([z.ipv4(), z.ipv6(), z.cidrv4(), z.cidrv6()], 'must be addresses or networks, such as 10.0.0.0/8')
  .refine(
    (text) => !text.endsWith('/0'),
    'must not hold every address, since any caller could then forge its own',
  );

const issuer = baseUrl
  .transform((url) => url.replace(/\/\.well-known\/openid-configuration$/, ''))
  .refine(
    (url) => /^(https:|http:\/\/(localhost|127(\.\d+){3}|\[::1])(:\d+)?(\/|$))/.test(url),
    'must be an https:// URL, unless the provider is on this machine',
  );

const LDAP_TEXT = String.raw`(?:\\.|[^\\,=\n])*`;
/** Commas separate the entries, except within an LDAP name such as `cn=ops,ou=admin`. It ends at a part's second `=`. */
const ROLE_ENTRY = new RegExp(
  String.raw`cn=(?:${LDAP_TEXT},${LDAP_TEXT}=)*${LDAP_TEXT}=[^,\n]*|[^,\s][^,\n]*`,
  'gi',
);
const ROLES_FORM = `must be a list such as platform=admin,helpdesk=support, with the roles ${STAFF_ROLES.join(', ')}`;

const roles = z
  .string()
  .transform((text) =>
    Array.from(text.matchAll(ROLE_ENTRY), ([entry]) => {
      const [, group = '', role = ''] = /^(.*)=(.*)/.exec(entry) ?? [];
      return { group: group.trim(), role: role.trim().toLowerCase() };
    }),
  )
  .pipe(
    z
      .array(z.object({ group: z.string().min(1, ROLES_FORM), role: z.enum(STAFF_ROLES, ROLES_FORM) }))
      .min(1, ROLES_FORM),
  );

export const accessVariables = z.object({
  HOOKLINE_TRUST_PROXY: words.pipe(z.array(proxy)).default([]),
  HOOKLINE_OIDC_ISSUER: issuer.optional(),
  HOOKLINE_OIDC_CLIENT_ID: z.string().optional(),
  HOOKLINE_OIDC_CLIENT_SECRET: z.string().optional(),
  HOOKLINE_OIDC_ROLES: roles.optional(),
  HOOKLINE_OIDC_GROUPS_CLAIM: z.string().default('groups'),
  HOOKLINE_OIDC_SCOPES: words.optional(),
  HOOKLINE_SIGN_IN_LIFETIME: durationText
    .transform(millisecondsOf)
    .pipe(z.number().max(30 * DAY, 'must be at most 30d'))
    .prefault('8h'),
});

const NEEDED_TOGETHER = [
  'HOOKLINE_OIDC_ISSUER',
  'HOOKLINE_OIDC_CLIENT_ID',
  'HOOKLINE_OIDC_CLIENT_SECRET',
  'HOOKLINE_OIDC_ROLES',
] as const;

export function accessFrom(env: z.infer<typeof accessVariables>): {
  access: AccessSettings;
  problems: string[];
} {
  const given = NEEDED_TOGETHER.find((variable) => env[variable]);
  const missing = given ? NEEDED_TOGETHER.filter((variable) => !env[variable]) : [];
  return {
    access: { trustedProxies: env.HOOKLINE_TRUST_PROXY, oidc: oidcFrom(env) },
    problems: missing.map((variable) => `${variable} is not set, and ${given} needs it`),
  };
}

function oidcFrom(env: z.infer<typeof accessVariables>): OidcSettings | undefined {
  const { HOOKLINE_OIDC_ISSUER: issuer, HOOKLINE_OIDC_ROLES: roles } = env;
  const { HOOKLINE_OIDC_CLIENT_ID: clientId, HOOKLINE_OIDC_CLIENT_SECRET: clientSecret } = env;
  if (!issuer || !clientId || !clientSecret || !roles) return undefined;
  return {
    issuer,
    clientId,
    clientSecret,
    roles,
    groupsClaim: env.HOOKLINE_OIDC_GROUPS_CLAIM,
    scopes: env.HOOKLINE_OIDC_SCOPES,
    signInLifetimeMs: env.HOOKLINE_SIGN_IN_LIFETIME,
  };
}
