import type { Hookline } from './hookline.js';

const SVIX_ROOT = '/api/v1';

export interface Route {
  /** Such as `GET /api/webhooks/{id}`. */
  name: string;
  method: string;
  path: string;
  /** It is part of Svix's API. */
  isSvix: boolean;
  /** What it gives for bad input. */
  invalidStatus: 400 | 422;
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

/** Every route in the OpenAPI documents that are served: Hookline's own, and then Svix's. */
export async function routesOf(hookline: Hookline): Promise<Route[]> {
  return [...(await routesUnder(hookline, '/api')), ...(await routesUnder(hookline, SVIX_ROOT))];
}

async function routesUnder({ api }: Hookline, root: string): Promise<Route[]> {
  const isSvix = root === SVIX_ROOT;
  const { paths, components } = await api.call<{
    paths: Record<string, Record<string, Operation>>;
    components: { schemas: Record<string, Schema> };
  }>(200, 'GET', `${root}/openapi.json`);
  const fieldsOf = ({ $ref, properties = {}, oneOf = [] }: Schema = {}): string[] =>
    $ref
      ? fieldsOf(components.schemas[$ref.split('/').at(-1)!])
      : [...Object.keys(properties), ...oneOf.flatMap(fieldsOf)];
  return Object.entries(paths).flatMap(([path, operations]) =>
    Object.entries(operations).map(([verb, { parameters = [], requestBody }]) => ({
      name: `${verb.toUpperCase()} ${path}`,
      method: verb.toUpperCase(),
      path,
      isSvix,
      invalidStatus: isSvix ? 422 : 400,
      queryFields: parameters.filter((parameter) => parameter.in === 'query').map(({ name }) => name),
      bodyFields: fieldsOf(requestBody?.content['application/json']?.schema),
    })),
  );
}
