import { createRequire } from 'node:module';
import type { Ajv, ErrorObject, MissingRefError, ValidateFunction } from 'ajv';
import type { FormatsPlugin } from 'ajv-formats';
import type { Budget, EventContent, FieldProblem, TooCostly } from '#core';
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

/** The JSON Schema of one event type's `data`. It is compiled when it is first used. */
export class EventSchema {
  private validate: ValidateFunction | undefined;
  /** Whether rounding a long integer could change the verdict. */
  private readonly needsExactIntegers: boolean;

  constructor(readonly text: string) {
    this.needsExactIntegers = LONG_NUMBER.test(text) || /"(multipleOf|uniqueItems)"/.test(text);
  }

  /** Why the schema itself cannot be used, if it cannot. */
  get fault(): string | undefined {
    try {
      this.validate = this.compile({ checksSchema: true });
      return '$async' in this.validate ? 'it uses $async' : undefined;
    } catch (error) {
      const { missingRef, message } = error as MissingRefError;
      if (missingRef) return `it refers to ${missingRef}, which is not within it; Hookline fetches nothing`;
      return error instanceof RangeError ? 'it refers to itself without end' : message;
    }
  }

  attempt(event: EventContent, budget: Budget): FieldProblem | undefined | TooCostly {
    return budget.run(() => this.violationIn(event));
  }

  check(event: EventContent, _tenant: string): Promise<FieldProblem | undefined> {
    return Promise.resolve(this.violationIn(event));
  }

  /** The first thing that is wrong with the data. It quotes no value. */
  violationIn(event: EventContent): FieldProblem | undefined {
    this.validate ??= this.compile({ checksSchema: false });
    const json = this.needsExactIntegers ? event.body.toString() : '';
    const body = LONG_NUMBER.test(json) ? (parseExactly(json) as { data: unknown }) : event.parsed;
    const place = {
      parentData: body,
      parentDataProperty: 'data',
      rootData: body.data as object,
      instancePath: '',
      dynamicAnchors: {},
    };
    try {
      const [error] = this.validate(body.data, place) ? [] : (this.validate.errors ?? []);
      return error && problemOf(error);
    } catch {
      return {
        field: 'data',
        message: "cannot be checked, since its type's schema refers to itself without end",
      };
    }
  }

  /** An Ajv for each schema, so that their `$id`s cannot clash. */
  private compile({ checksSchema }: { checksSchema: boolean }): ValidateFunction {
    const schema = parseExactly(this.text) as Record<string, unknown>;
    const Dialect = require(AJV_MODULES[normalizeSchema(schema)]) as typeof Ajv;
    const addFormats = require('ajv-formats') as FormatsPlugin;
    const ajv = new Dialect({
      strict: false,
      logger: false,
      validateSchema: false,
      ownProperties: true,
      code: { regExp: Object.assign((pattern: string) => regExpOf(pattern), { code: 'regExpOf' }) },
    });
    if (checksSchema && !ajv.validateSchema(schema)) throw new Error(mistakeIn(ajv.errors ?? []));
    for (const definition of EXACT_KEYWORDS) ajv.removeKeyword(definition.keyword).addKeyword(definition);
    return addFormats(ajv).compile(schema);
  }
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
