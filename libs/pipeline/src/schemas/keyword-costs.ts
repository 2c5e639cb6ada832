// Makes the code that Ajv generates count its steps.
import type { Ajv, CodeKeywordDefinition, _ as codeTemplate, Name } from 'ajv';
import { spendOrStop } from '#core';

/** The keywords that go through the whole of a value, and their steps for each item, member or character. */
const STEPS_PER_PART: Partial<Record<string, number>> = {
  ...{ items: 1, additionalItems: 1, unevaluatedItems: 1, contains: 4 },
  ...{ additionalProperties: 8, unevaluatedProperties: 8, patternProperties: 8, propertyNames: 8 },
  ...{ minProperties: 8, maxProperties: 8, minLength: 0.125, maxLength: 0.125, format: 0.5 },
  ...{ formatMinimum: 0.5, formatMaximum: 0.5, formatExclusiveMinimum: 0.5, formatExclusiveMaximum: 0.5 },
};

/** The keywords of schema-numbers.ts generate no code, and count their own steps. */
export function countSteps(ajv: Ajv, library: { _: typeof codeTemplate; Name: typeof Name }): void {
  const { _ } = library;
  const errors = new library.Name('errors');
  for (const rule of Object.values(ajv.RULES.all)) {
    if (typeof rule !== 'object' || !('code' in rule.definition)) continue;
    const { keyword, definition } = rule;
    const { code } = definition as CodeKeywordDefinition;
    definition.code = (context, type) => {
      const { gen, data } = context;
      const width = widthOf(context.schema, keyword);
      const perPart = (STEPS_PER_PART[keyword] ?? 0) * (keyword === 'patternProperties' ? width : 1);
      const steps =
        perPart > 0
          ? _`${width} + ${perPart} * ${gen.scopeValue('func', { ref: sizeOf })}(${data})`
          : _`${width}`;
      // Ajv keeps the errors of every failed try, and copies them all after a reference.
      const surcharge = /[rR]ef$/.test(keyword) ? _`${errors} >> 4` : _`${width} * (${errors} >> 12)`;
      gen.code(_`${gen.scopeValue('func', { ref: spendOrStop })}(${steps} + (${surcharge}))`);
      code.call(definition, context, type);
    };
  }
}

/** A keyword pays for its direct parts, since one that only names a type has no code of its own. */
function widthOf(value: unknown, keyword: string): number {
  if (typeof value !== 'object' || value === null) return 1;
  const parts = Object.values(value as Record<string, unknown>);
  return 1 + (keyword.startsWith('dependen') ? parts.flat() : parts).length;
}

function sizeOf(value: unknown): number {
  if (typeof value === 'string' || Array.isArray(value)) return value.length;
  return typeof value === 'object' && value !== null ? Object.keys(value).length : 0;
}
