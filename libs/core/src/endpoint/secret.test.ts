import { expect, it } from '@jest/globals';
import { DEFAULT_FORMAT, FORMAT_PRESETS, type RequestFormat } from './request-format.js';
import { faultOfSecretIn, signingSecret } from './secret.js';

const KEY = Buffer.alloc(32, 251).toString('base64');
const SECRET = `whsec_${KEY}`;
const { svix, github } = FORMAT_PRESETS;

it.each([
  `${SECRET}\n`,
  `${SECRET}\r\n`,
  ` \t${SECRET} `,
  `"${SECRET}"`,
  `'${SECRET}'\n`,
  `\`${SECRET}\``,
  `“${SECRET}”`,
  `\uFEFF${SECRET}`,
  `${SECRET}\u200B\u00A0`,
])('what a paste leaves around a whsec_ secret is removed: %j', (pasted) => {
  expect(signingSecret.parse(pasted)).toBe(SECRET);
});

it.each([
  ['', 'empty'],
  ['"whsec_"', 'empty'],
  [`whsk_${KEY.slice(4)}`, '32 or 64 bytes'],
  [`whsk_${Buffer.alloc(64, 1).toString('base64')}`, 'not the public key'],
  [`whsk1_${KEY}`, 'exactly whsk_'],
  [`KEY=whsk_${KEY}`, 'exactly whsk_'],
  [`"whpk_${KEY}"\n`, 'Ed25519'],
  [`WEBHOOK_SECRET=${SECRET}`, 'very start'],
  [`Bearer ${SECRET}`, 'very start'],
  [`WHSEC_${KEY}`, 'lower case'],
  [`whsec_${SECRET}`, 'once'],
  [`${SECRET}\\n`, 'escape'],
  [`${SECRET}",`, 'quotes'],
  [`${SECRET.slice(0, 20)}\n${SECRET.slice(20)}`, 'line break'],
  [`${SECRET},`, 'one secret alone'],
  [`${SECRET} ${SECRET}`, 'one secret alone'],
  [`whsec_ ${KEY}`, 'one secret alone'],
  ['${WEBHOOK_SECRET}', 'placeholder'],
  ['{{ secrets.webhook }}', 'placeholder'],
  ['<your webhook secret>', 'placeholder'],
  ['****************', 'masked'],
  ['whsec_••••••••aB3d', 'masked'],
  ['whsec_…', 'masked'],
  // The receiver may have either of these with or without what surrounds it.
  ['a plain passphrase\n', 'line break'],
  ['"a plain passphrase"', 'quotes'],
  ['x'.repeat(1025), 'at most'],
])('%j is refused, and the reason names: %s', (pasted, reason) => {
  expect(signingSecret.safeParse(pasted).error?.issues).toMatchObject([
    { message: expect.stringContaining(reason) },
  ]);
});

it.each(["the receiver's own", 'whsec_home-made!', 'my_whsec_key', 'pässword', KEY])(
  '%j is kept as it is',
  (secret) => {
    expect(signingSecret.parse(secret)).toBe(secret);
  },
);

it.each<[string, string[]]>([
  [SECRET, ['none', 'data', 'svix', 'github']],
  ['a plain passphrase', ['none', 'data', 'svix', 'github']],
  [KEY, ['none', 'data', 'github']],
  [KEY.replaceAll('+', '-').replaceAll('/', '_'), ['none', 'data', 'github']],
  [SECRET.slice(0, -1), ['github']],
  [SECRET.replaceAll('+', '-'), ['github']],
  [SECRET.replaceAll('+', ' '), ['github']],
  ['pässword', ['github']],
])('%j fits the formats %j', (secret, fitting) => {
  const formats: Record<string, RequestFormat | null> = {
    none: null,
    data: { ...DEFAULT_FORMAT, body: 'data' },
    svix,
    github,
  };

  expect(Object.keys(formats).filter((name) => !faultOfSecretIn(formats[name]!, secret))).toEqual(fitting);
});
