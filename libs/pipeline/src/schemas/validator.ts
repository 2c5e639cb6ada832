import { createRequire } from 'node:module';
import type { Ajv, ErrorObject, MissingRefError, ValidateFunction } from 'ajv';
import type * as AjvLibrary from 'ajv';
import type { FormatsPlugin } from 'ajv-formats';
import { spendOrStop, type Budget, type EventContent, type FieldProblem, type TooCostly } from '#core';
import { countSteps } from './keyword-costs.js';
import { Pattern } from './pattern.js';
import { ReferenceVerdicts } from './reference-verdicts.js';
import { normalizeSchema, regExpOf, type Draft } from './schema-dialects.js';
import { EXACT_KEYWORDS, LONG_NUMBER, parseExactly } from './schema-numbers.js';

// Ajv is loaded for the first schema, since many installations have none.
const require = createRequire(import.meta.url);

const AJV_MODULES: Record<Draft, string> = {
  '07': 'ajv',
  '2019': 'ajv/dist/2019.js',
  '2020': 'ajv/dist/2020.js',
};

const JSON_TYPES: Partial<Record<string, string>> = {
  array: 'a list',
  boolean: 'true or false',
  integer: 'a whole number',
  object: 'a JSON object',
};

/** Why a schema cannot be used, if it cannot. */
export function faultOfSchema(text: string): string | undefined {
  try {
    return '$async' in compile(text, new ReferenceVerdicts(), { checksSchema: true })
      ? 'it uses $async'
      : undefined;
  } catch (error) {
    const { missingRef, message } = error as MissingRefError;
    if (missingRef) return `it refers to ${missingRef}, which is not within it; Hookline fetches nothing`;
    return error instanceof RangeError ? 'it refers to itself without end' : message;
  }
}

/** A compiled schema. It counts the same steps for an event on any thread. */
export class Validator {
  private readonly verdicts = new ReferenceVerdicts();
  private readonly validate: ValidateFunction;
  /** Whether rounding a long integer could change the verdict. */
  private readonly needsExactIntegers: boolean;

  constructor(text: string) {
    this.validate = compile(text, this.verdicts, { checksSchema: false });
    this.needsExactIntegers = LONG_NUMBER.test(text) || /"(multipleOf|uniqueItems)"/.test(text);
  }

  /**
   * The first thing that is wrong with the data. It quotes no value.
   * @throws RangeError if the schema's references overflow the stack.
   */
  violationIn(event: EventContent, budget: Budget): FieldProblem | undefined | TooCostly {
    try {
      return budget.run(() => {
        const body = this.bodyOf(event);
        const place = {
          parentData: body,
          parentDataProperty: 'data',
          rootData: body.data as object,
          instancePath: '',
          dynamicAnchors: {},
        };
        const [error] = this.validate(body.data, place) ? [] : (this.validate.errors ?? []);
        return error && problemOf(error);
      });
    } catch (error) {
      if (error instanceof RangeError) throw error;
      // Ajv's code throws on a few mixes of `patternProperties` and `$ref`. To throw would hold up the event's source.
      return { field: 'data', message: "cannot be checked, since the validator fails on its type's schema" };
    } finally {
      this.verdicts.forget();
    }
  }

  private bodyOf(event: EventContent): { data: unknown } {
    spendOrStop(event.body.length >> 3);
    const json = this.needsExactIntegers ? event.body.toString() : '';
    if (!LONG_NUMBER.test(json)) return event.parsed;
    spendOrStop(json.length * 2);
    return parseExactly(json) as { data: unknown };
  }
}

/** An Ajv for each schema, so that their `$id`s cannot clash. */
function compile(
  text: string,
  verdicts: ReferenceVerdicts,
  { checksSchema }: { checksSchema: boolean },
): ValidateFunction {
  const schema = parseExactly(text) as Record<string, unknown>;
  const Dialect = require(AJV_MODULES[normalizeSchema(schema)]) as typeof Ajv;
  const addFormats = require('ajv-formats') as FormatsPlugin;
  const options = { strict: false, logger: false, validateSchema: false, ownProperties: true } as const;
  const regExp = Object.assign((pattern: string) => new Pattern(regExpOf(pattern)), { code: 'Pattern' });
  if (checksSchema) {
    const checker = new Dialect({ ...options, code: { regExp } });
    if (!checker.validateSchema(schema)) throw new Error(mistakeIn(checker.errors ?? []));
  }

  const ajv = new Dialect({
    ...options,
    // Copying a part to each reference would make the code grow with the square of the schema.
    inlineRefs: false,
    // Ajv's optimizer takes most of the time to compile, and gains nothing that V8 does not.
    code: {
      regExp,
      optimize: false,
      process: (code, part) => ReferenceVerdicts.inCode(code, String(part?.validateName)),
    },
  });
  for (const definition of EXACT_KEYWORDS) ajv.removeKeyword(definition.keyword).addKeyword(definition);
  addFormats(Object.assign(ajv, { verdicts }));
  // This is the one format whose regular expression can take more than linear time.
  let url: Pattern | undefined;
  ajv.addFormat('url', (value) => (url ??= new Pattern(addFormats.get('url') as RegExp)).test(value));
  countSteps(ajv, require('ajv') as typeof AjvLibrary);
  return ajv.compile(schema);
}

/** Ajv reports an error for every form that a keyword could take. The deepest one is most likely the real mistake. */
function mistakeIn(errors: ErrorObject[]): string {
  const { instancePath, message, params } = errors.reduce((deepest, other) =>
    other.instancePath.length > deepest.instancePath.length ? other : deepest,
  );
  const { allowedValues, type } = params as { allowedValues?: unknown[]; type?: string | string[] };
  const wanted = allowedValues
    ? `must be one of ${allowedValues.join(', ')}`
    : type
      ? `must be ${JSON_TYPES[[type].flat()[0] ?? ''] ?? `a ${String(type)}`}`
      : message;
  return `its ${instancePath.slice(1).replaceAll('/', '.')} ${wanted}`;
}

function problemOf({ instancePath, message = 'is not allowed', params }: ErrorObject): FieldProblem {
  const extra = typeof params.additionalProperty === 'string' ? `, such as ${params.additionalProperty}` : '';
  // These names are the publisher's, so they can be long or hold anything.
  const tidy = (text: string): string => text.slice(0, 200).replace(/[\p{Cc}\p{Cs}]/gu, '?');
  return {
    field: tidy(`data${instancePath.replaceAll('/', '.')}`),
    message: `${tidy(message + extra)}, by its type's schema`,
  };
}
