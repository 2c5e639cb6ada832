import type { Hookline } from './hookline.js';

export interface Route {
  /** Such as `GET /api/webhooks/{id}`. */
  name: string;
  method: string;
  path: string;
  queryFields: string[];
  bodyFields: string[];
}

interface Schema {
  $ref?: string;
  properties?: object;
  oneOf?: Schema[];
}

interface Operation {
  parameters?: { name: string; in: string }[];
  requestBody?: { content: Record<string, { schema: Schema }> };
}

/** Every route in the OpenAPI document that is served. */
export async function routesOf({ api }: Hookline): Promise<Route[]> {
  const { paths, components } = await api.call<{
    paths: Record<string, Record<string, Operation>>;
    components: { schemas: Record<string, Schema> };
  }>(200, 'GET', '/api/openapi.json');
  const fieldsOf = ({ $ref, properties = {}, oneOf = [] }: Schema = {}): string[] =>
    $ref
      ? fieldsOf(components.schemas[$ref.split('/').at(-1)!])
      : [...Object.keys(properties), ...oneOf.flatMap(fieldsOf)];
  return Object.entries(paths).flatMap(([path, operations]) =>
    Object.entries(operations).map(([verb, { parameters = [], requestBody }]) => ({
      name: `${verb.toUpperCase()} ${path}`,
      method: verb.toUpperCase(),
      path,
      queryFields: parameters.filter((parameter) => parameter.in === 'query').map(({ name }) => name),
      bodyFields: fieldsOf(requestBody?.content['application/json']?.schema),
    })),
  );
}
