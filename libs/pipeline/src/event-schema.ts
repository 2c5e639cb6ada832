import { createRequire } from 'node:module';
import type { Ajv, AnySchema, ErrorObject, ValidateFunction } from 'ajv';
import type { FormatsPlugin } from 'ajv-formats';
import type { FieldProblem } from '#core';

// Ajv is loaded for the first schema, since many installations have none.
const require = createRequire(import.meta.url);

/** The JSON Schema of one event type's `data`. It is compiled when it is first used. */
export class EventSchema {
  private validate: ValidateFunction | undefined;

  constructor(readonly text: string) {}

  /** Why the schema itself cannot be used, if it cannot. */
  get fault(): string | undefined {
    try {
      this.validate = this.compile({ checksSchema: true });
      return '$async' in this.validate ? 'it uses $async' : undefined;
    } catch (error) {
      return (error as Error).message;
    }
  }

  /** The first thing that is wrong with the data. It quotes no value. */
  violationIn(data: unknown): FieldProblem | undefined {
    this.validate ??= this.compile({ checksSchema: false });
    try {
      const [error] = this.validate(data) ? [] : (this.validate.errors ?? []);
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
    const schema = JSON.parse(this.text) as AnySchema;
    const draft = typeof schema === 'object' ? String(schema.$schema) : '';
    const Dialect = dialectOf(draft);
    const addFormats = require('ajv-formats') as FormatsPlugin;
    const ajv = new Dialect({
      strict: false,
      logger: false,
      validateSchema: checksSchema,
      ownProperties: true,
      // In floating point, 19.99 is not quite a multiple of 0.01.
      multipleOfPrecision: 6,
    });
    return addFormats(ajv).compile(schema);
  }
}

function dialectOf(draft: string): typeof Ajv {
  if (draft.includes('draft-07')) return require('ajv') as typeof Ajv;
  return require(draft.includes('2019-09') ? 'ajv/dist/2019.js' : 'ajv/dist/2020.js') as typeof Ajv;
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
