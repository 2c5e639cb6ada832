import { z } from 'zod';
import { configFile } from './source.js';

/** What editors check `hookline.yaml` against. */
export function configJsonSchema(): object {
  return z.toJSONSchema(configFile, {
    io: 'input',
    target: 'draft-7',
    override: ({ jsonSchema, path }) => {
      const { type, pattern, enum: choices } = jsonSchema;
      const takesDigits = type === 'string' && !choices && new RegExp(pattern ?? '').test('7');
      // Hookline reads every scalar as text, where an editor sees 007 as a number.
      if (takesDigits && path.at(-1) !== 'propertyNames') {
        Object.assign(jsonSchema, { type: ['string', 'number', 'boolean'] });
        for (const part of jsonSchema.allOf ?? []) delete part.type;
      }
    },
  });
}
