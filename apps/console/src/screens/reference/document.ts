export interface Schema {
  $ref?: string;
  type?: string;
  format?: string;
  description?: string;
  nullable?: boolean;
  readOnly?: boolean;
  default?: unknown;
  enum?: unknown[];
  items?: Schema;
  required?: string[];
  properties?: Record<string, Schema>;
  oneOf?: Schema[];
  anyOf?: Schema[];
  allOf?: Schema[];
}

interface Message {
  description?: string;
  content?: Record<string, { schema?: Schema }>;
}

export interface Operation {
  operationId: string;
  summary?: string;
  tags?: string[];
  parameters?: { name: string; in: string; required?: boolean; description?: string; schema?: Schema }[];
  requestBody?: Message;
  responses: Record<string, Message>;
  'x-access'?: { roles: string[]; bound: boolean };
}

/** The parts of an OpenAPI document that Hookline's own has. */
export interface OpenApi {
  paths: Record<string, Record<string, Operation>>;
  components: { schemas: Record<string, Schema> };
}

export type Call = Operation & { method: string; path: string };

export interface Field {
  /** Dotted, with `[]` for the items of a list. */
  name: string;
  type: string;
  isRequired: boolean;
  isReadOnly: boolean;
  description: string;
}

export function callsIn({ paths }: OpenApi): Call[] {
  return Object.entries(paths).flatMap(([path, operations]) =>
    Object.entries(operations).map(([method, operation]) => ({
      ...operation,
      path,
      method: method.toUpperCase(),
    })),
  );
}

function resolve(document: OpenApi, { $ref, allOf, ...own }: Schema): Schema {
  const named = $ref ? document.components.schemas[$ref.split('/').at(-1) ?? ''] : allOf?.[0];
  return named ? { ...resolve(document, named), ...own } : own;
}

function typeOf(document: OpenApi, given: Schema): string {
  const { type, format, items, nullable, oneOf, anyOf, enum: values } = resolve(document, given);
  const forms = values?.map(String) ?? (oneOf ?? anyOf)?.map((form) => typeOf(document, form));
  const single = items ? `list of ${typeOf(document, items)}` : (format ?? type ?? 'any');
  return [...new Set([...(forms ?? [single]), ...(nullable ? ['null'] : [])])].join(' | ');
}

function fieldOf(document: OpenApi, name: string, given: Schema, isRequired: boolean): Field {
  const { description = '', default: usual, readOnly: isReadOnly = false } = resolve(document, given);
  const note = usual === undefined ? '' : ` Default: ${JSON.stringify(usual)}.`;
  return { name, type: typeOf(document, given), isRequired, isReadOnly, description: description + note };
}

function fieldsIn(document: OpenApi, given: Schema, prefix = ''): Field[] {
  const { items, oneOf, anyOf, required = [], properties = {} } = resolve(document, given);
  if (items) return fieldsIn(document, items, `${prefix}[]`);
  const forms = oneOf ?? anyOf;
  if (forms) return forms.flatMap((form) => fieldsIn(document, form, prefix));
  return Object.entries(properties).flatMap(([key, schema]) => {
    const name = prefix ? `${prefix}.${key}` : key;
    return [fieldOf(document, name, schema, required.includes(key)), ...fieldsIn(document, schema, name)];
  });
}

export function fieldsOfMessage(document: OpenApi, message: Message | undefined): Field[] {
  return fieldsIn(document, message?.content?.['application/json']?.schema ?? {});
}

/** A body may repeat what an answer showed, but only these fields can be set. */
export function bodyOf(document: OpenApi, { requestBody }: Call): Field[] {
  return fieldsOfMessage(document, requestBody).filter(({ isReadOnly }) => !isReadOnly);
}

export function parametersOf(document: OpenApi, { parameters = [] }: Call): Field[] {
  return parameters.map(({ name, required = false, description, schema }) =>
    fieldOf(document, name, { description, ...schema }, required),
  );
}
