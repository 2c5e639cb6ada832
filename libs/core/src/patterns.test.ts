import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { fitsPattern, matchesType, typePattern } from './patterns.js';

test.each([
  ['*Internal', 'OrderInternal', 'OrderInternals'],
  ['Order*', 'Order', 'order.paid'],
  ['*.failed', 'payment.card.failed', 'paymentXfailed'],
  ['order.*.added', 'order.item.added', 'order.added'],
  ['*internal*', 'a.internal.b', 'a.intern.b'],
  ['order.**', 'order.item.added', 'orders'],
  ['a*a', 'aa', 'a'],
  ['Outer$Inner', 'Outer$Inner', 'Outer'],
  ['com.acme#Order*', 'com.acme#OrderPaid', 'com.acme.OrderPaid'],
  ['Order Completed', 'Order Completed', 'Order'],
  ['*.failing', 'disk.failing', 'hookline.endpoint.failing'],
  ['h*', 'hooklines.sold', 'hookline.endpoint.failing'],
  ['hookline.*.failing', 'hookline.endpoint.failing', 'hookline.endpoint.disabled'],
])('%s matches %s and not %s', (pattern, matched, unmatched) => {
  expect(typePattern.parse(pattern)).toBe(pattern);
  expect([matchesType(pattern, matched), matchesType(pattern, unmatched)]).toEqual([true, false]);
});

test.each([
  [
    'probably two types',
    ['a.paid a.sent', 'a.paid,a.sent', 'a, b', 'a;b', 'a|b', 'a&b', 'OrderPaid OrderSent'],
  ],
  ['a regular expression', ['.*Internal', '^order', 'paid$', 'order\\..*', 'order.+', 'a.(b|c)', '/order/']],
  ['another kind of pattern', ['v?', 'order.{a,b}', 'v[12]', 'order.#', '#', 'order.>', 'a/+/b', 'order%']],
  ['the only wildcard is *', ['**.paid', 'order.**.added', 'order.', 'order.<action>', 'order.:action']],
  ['an exclusion', ['!order.*', '-order.*']],
  ['quotes', ['"order.paid"', "'order.*'"]],
  ['printable ASCII', ['', 'a\nb', ' a']],
])('a refusal speaks of %s', (why, patterns) => {
  for (const pattern of patterns) {
    expect([pattern, typePattern.safeParse(pattern).error?.issues[0]?.message]).toEqual([
      pattern,
      expect.stringContaining(why),
    ]);
  }
});

test('a pattern fits what the same regular expression would', () => {
  const textOf = (...units: string[]) => fc.string({ unit: fc.constantFrom(...units), maxLength: 7 });

  fc.assert(
    fc.property(textOf('a', 'b', '*'), textOf('a', 'b'), (pattern, text) => {
      expect(fitsPattern(pattern, text)).toBe(new RegExp(`^${pattern.replaceAll('*', '.*')}$`).test(text));
    }),
    { seed: 1, numRuns: 3000 },
  );
});

test('a pattern that would make a regular expression backtrack for years is answered', () => {
  expect(fitsPattern(`${'*a'.repeat(120)}*b`, 'a'.repeat(255))).toBe(false);
});
