import type { DestinationOption } from './delivery-options.js';

/** As much of JSON Schema as a destination's flat fields use. */
interface Property {
  type?: string;
  title?: string;
  description?: string;
  format?: string;
  multiline?: boolean;
  enum?: string[];
  default?: unknown;
}

export interface SchemaField {
  name: string;
  title: string;
  description?: string;
  control: 'text' | 'secret' | 'multiline' | 'lines' | 'number' | 'choice' | 'checkbox';
  isRequired: boolean;
  choices: string[];
  byDefault: unknown;
}

export function fieldsOf({ schema }: DestinationOption): SchemaField[] {
  const { properties = {}, required = [] } = schema as {
    properties?: Record<string, Property>;
    required?: string[];
  };
  return Object.entries(properties)
    .filter(([name]) => name !== 'type')
    .map(([name, property]) => ({
      name,
      title: property.title ?? name,
      description: property.description,
      control: controlOf(property),
      isRequired: required.includes(name),
      choices: property.enum ?? [],
      byDefault: property.default,
    }));
}

/** What the form calls each field, by the path that the API's errors give it. */
export function titlesOf(option: DestinationOption | undefined): Record<string, string> {
  const fields = option ? fieldsOf(option) : [];
  return Object.fromEntries(fields.map(({ name, title }) => [`destination.${name}`, title]));
}

function controlOf({ type, format, multiline, enum: choices }: Property): SchemaField['control'] {
  if (format === 'password') return 'secret';
  if (choices) return 'choice';
  if (type === 'boolean') return 'checkbox';
  if (type === 'array') return 'lines';
  if (type === 'integer' || type === 'number') return 'number';
  return multiline ? 'multiline' : 'text';
}
