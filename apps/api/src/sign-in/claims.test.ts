import { expect, test } from '@jest/globals';
import { accessFrom, accessVariables } from '#core';
import { groupsIn, nameIn, roleOf } from './claims.js';

test.each([
  ['groups', { groups: ['a', 7, null] }, ['a', '7']],
  ['groups', { groups: 'not platform' }, ['not platform']],
  ['groups', { groups: 'a, b' }, ['a, b', 'a', 'b']],
  ['groups', { groups: { a: {} } }, ['a']],
  ['https://example.com/groups', { 'https://example.com/groups': ['a'] }, ['a']],
  ['realm_access.roles', { realm_access: { roles: ['a'] } }, ['a']],
  ['realm_access.roles', { realm_access: null }, []],
])('the claim %s of %j gives %j', (claim, claims, groups) => {
  expect(groupsIn(claims, claim)).toEqual(groups);
});

test('a person is named by a verified email, a user name or the subject', () => {
  const claims = { sub: 's\n1', preferred_username: 'name', email: 'a@example.com' };
  expect([claims, { ...claims, email_verified: false }, { sub: claims.sub }].map(nameIn)).toEqual([
    'a@example.com',
    'name',
    's?1',
  ]);
});

const OIDC = {
  HOOKLINE_OIDC_ISSUER: 'https://id.example.com/realm/.well-known/openid-configuration',
  HOOKLINE_OIDC_CLIENT_ID: 'id',
  HOOKLINE_OIDC_CLIENT_SECRET: 'secret',
  HOOKLINE_OIDC_ROLES: 'Help Desk = Support, cn=ops,dc=example=admin,/audit=read,',
};

test('settings are read as people write them, and of several roles admin comes first, then read', () => {
  const oidc = accessFrom(accessVariables.parse(OIDC)).access.oidc!;
  const people = [['Help Desk'], ['Help Desk', '/audit'], ['/audit', 'cn=ops,dc=example'], ['help desk']];

  expect(oidc.issuer).toBe('https://id.example.com/realm');
  expect(people.map((groups) => roleOf(groups, oidc))).toEqual(['support', 'read', 'admin', undefined]);
});

test.each(['cn=ops,ou=admin,o=acme', 'CN=Desk, OU=Support, DC=example, DC=com', 'cn=Smith\\, J,dc=example'])(
  'the LDAP name %s is one group',
  (group) => {
    const settings = accessVariables.parse({ HOOKLINE_OIDC_ROLES: `${group}=read,cn=desk=support` });
    expect(settings.HOOKLINE_OIDC_ROLES).toEqual([
      { group, role: 'read' },
      { group: 'cn=desk', role: 'support' },
    ]);
  },
);

test.each([
  ['HOOKLINE_OIDC_ROLES', 'cn=ops,dc=example=amdin,b=read', 'must be a list'],
  ['HOOKLINE_OIDC_ROLES', 'a=amdin,b=read', 'must be a list'],
  ['HOOKLINE_OIDC_ROLES', 'a,b=read', 'must be a list'],
  ['HOOKLINE_OIDC_ISSUER', 'http://127.0.0.1.example.com', 'must be an https'],
  ['HOOKLINE_TRUST_PROXY', 'true', 'must be addresses'],
  ['HOOKLINE_TRUST_PROXY', '10.0.0.0/8, ::/0', 'every address'],
])('%s=%s is refused', (variable, value, message) => {
  expect(accessVariables.safeParse({ [variable]: value }).error?.issues[0]?.message).toContain(message);
});

test('a sign-in that is half set up is refused', () => {
  expect(accessFrom(accessVariables.parse({ ...OIDC, HOOKLINE_OIDC_ROLES: undefined })).problems).toEqual([
    'HOOKLINE_OIDC_ROLES is not set, and HOOKLINE_OIDC_ISSUER needs it',
  ]);
});
