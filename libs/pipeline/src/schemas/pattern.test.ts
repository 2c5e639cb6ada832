import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { Budget } from '#core';
import { Pattern } from './pattern.js';

const { source } = fc.letrec<{ source: string; term: string; atom: string }>((tie) => ({
  source: fc
    .array(
      fc.array(tie('term'), { maxLength: 3 }).map((terms) => terms.join('')),
      { minLength: 1, maxLength: 2 },
    )
    .map((alternatives) => alternatives.join('|')),
  term: fc.oneof(
    { arbitrary: fc.constantFrom('^', '$', '\\b'), weight: 1 },
    {
      arbitrary: fc
        .tuple(
          tie('atom'),
          fc.constantFrom('', '', '', '*', '+', '?', '*?', '+?', '{2}', '{0,2}', '{2,}', '{1,40}'),
        )
        .map((parts) => parts.join('')),
      weight: 6,
    },
  ),
  atom: fc.oneof(
    { maxDepth: 2 },
    fc.constantFrom('a', 'b', 'A', '.', '[ab]', '[^a]', '\\w', '\\s', '😀', '\\1', '\\2'),
    fc
      .tuple(fc.constantFrom('(', '(', '(?:', '(?=', '(?!', '(?<=', '(?<!'), tie('source'))
      .map(([opening, inside]) => `${opening}${inside})`),
  ),
}));
const text = fc.string({ unit: fc.constantFrom('a', 'a', 'b', 'A', ' ', '\n', 'é'), maxLength: 7 });

function regExpOf(pattern: string, flags: string): RegExp | undefined {
  try {
    return new RegExp(pattern, flags);
  } catch {
    return undefined;
  }
}

test("a pattern gives the answers of JavaScript's own engine", () => {
  const answers = new Set<boolean>();
  const texts = fc.array(text, { minLength: 8, maxLength: 8 });

  fc.assert(
    fc.property(
      source,
      fc.constantFrom('', 'u', 'i', 'iu'),
      fc.boolean(),
      texts,
      (inner, flags, isWhole, texts) => {
        const regExp = regExpOf(isWhole ? `^(?:${inner})$` : inner, flags);
        if (!regExp) return;
        const pattern = new Pattern(regExp);
        expect(texts.map((each) => pattern.test(each))).toEqual(texts.map((each) => regExp.test(each)));
        for (const each of texts) answers.add(regExp.test(each));
      },
    ),
    { seed: 1, numRuns: 3000 },
  );

  expect(answers.size).toBe(2);
});

test.each([/^.$/u, /^..$/, /(?<=^.)$/u, /^[😀-😎]$/u, /^\p{Emoji}$/u, /^\ud83d/])(
  '%s matches an emoji',
  (regExp) => {
    expect(new Pattern(regExp).test('😀')).toBe(true);
  },
);

test.each([/^([a-z]+ ?)*$/, /^(a|aa)+$/, /(a*)*b/, /a+b/, /^(.*a){3}$/, /^(?!(a+)*!)/])(
  '%s takes steps in proportion to the text',
  (regExp) => {
    const length = 10_000;

    expect(new Budget(500 * length).run(() => new Pattern(regExp).test(`${'a'.repeat(length)}!`))).toBe(
      false,
    );
  },
);
