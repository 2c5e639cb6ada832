import { bundleSchema, notInDocument } from './bundle-schema.js';
import { DocumentFault, isTree, type Tree } from './document-text.js';
import { follow, isPointer } from './schema-walk.js';
import { EXPORT_MARK } from './write-openapi.js';

/** What a document says of a type. A field is undefined if it says nothing. */
export interface ImportedType {
  name: string;
  description: string | undefined;
  schema: unknown;
  example: unknown;
  isInternal: boolean;
}

/** Whether a webhook's body is an envelope that holds the event's data, or that data itself. */
export type BodyKind = 'auto' | 'envelope' | 'data';

const METHODS = ['post', 'put', 'patch', 'get', 'delete'];
const MOST_REFERENCES_IN_A_ROW = 32;

/** The webhooks of an OpenAPI document. It and its methods throw a `DocumentFault`. */
export class WebhooksDocument {
  private readonly root: Tree;
  private readonly webhooks: Tree;
  private readonly isExport: boolean;

  constructor(root: unknown) {
    // Before 3.1 had the field, Redoc's extension was the custom.
    const webhooks = isTree(root) ? (root.webhooks ?? root['x-webhooks']) : undefined;
    if (!isTree(root) || !isTree(webhooks)) {
      throw new DocumentFault('it is not an OpenAPI 3.1 document with webhooks');
    }
    if (treeOf(root[EXPORT_MARK]).shapes === 'older') {
      throw new DocumentFault(
        'it was exported for an older version, whose schemas would replace the current ones',
      );
    }
    this.root = root;
    this.webhooks = webhooks;
    this.isExport = EXPORT_MARK in root;
  }

  get keys(): string[] {
    return Object.keys(this.webhooks);
  }

  typeAt(key: string, kind: BodyKind): ImportedType {
    const item = this.resolved(this.webhooks[key]);
    const operation = METHODS.map((method) => item[method]).find(isTree);
    if (!operation) throw new DocumentFault('has no operation, such as post');
    const media = this.jsonBodyOf(operation);
    const [types, datas] = [
      this.propertiesNamed('type', media.schema),
      this.propertiesNamed('data', media.schema),
    ];
    const isEnvelope = kind === 'auto' ? types.length > 0 && datas.length > 0 : kind === 'envelope';
    const parts = (isEnvelope ? datas : [media.schema]).filter(isTree).filter(saysSomething);
    const schema = parts.length > 1 ? { allOf: parts } : parts[0];

    const ofBody = this.exampleIn(media) ?? this.exampleIn(this.resolvedSchema(media.schema));
    const stated = isEnvelope ? treeOf(ofBody).data : ofBody;
    const texts = [operation.description, operation.summary, item.description, item.summary];
    return {
      name: (isEnvelope ? this.onlyValueOf(types) : undefined) ?? key,
      description: texts
        .filter((text) => typeof text === 'string')
        .map((text) => (this.isExport ? text : text.trim()))[0],
      schema: schema && bundleSchema(this.root, schema),
      example: stated ?? (this.isExport ? undefined : this.exampleIn(this.resolvedSchema(parts.at(-1)))),
      isInternal: operation['x-internal'] === true || item['x-internal'] === true,
    };
  }

  private jsonBodyOf(operation: Tree): Tree {
    const bodies = Object.entries(treeOf(this.resolved(operation.requestBody).content));
    const json = bodies.find(([mediaType]) => /[/+]json\b|^\*\/\*/i.test(mediaType));
    if (!json && bodies.length > 0) throw new DocumentFault('has no JSON body');
    return treeOf(json?.[1]);
  }

  /** The schemas that an object's schema gives one of its properties, through `$ref` and `allOf`. */
  private propertiesNamed(name: string, schema: unknown, seen = new Set<unknown>()): unknown[] {
    if (!isTree(schema) || seen.has(schema)) return [];
    seen.add(schema);
    const bases: unknown[] = [
      isPointer(schema.$ref) ? follow(this.root, schema.$ref) : undefined,
      ...(Array.isArray(schema.allOf) ? (schema.allOf as unknown[]) : []),
    ];
    const own = treeOf(schema.properties)[name];
    return [
      ...bases.flatMap((base) => this.propertiesNamed(name, base, seen)),
      ...(own === undefined ? [] : [own]),
    ];
  }

  private onlyValueOf(schemas: unknown[]): string | undefined {
    return schemas
      .map((schema) => this.resolvedSchema(schema))
      .map(
        (schema): unknown =>
          schema.const ?? (Array.isArray(schema.enum) && schema.enum.length === 1 && schema.enum[0]),
      )
      .findLast((value) => typeof value === 'string');
  }

  /** A body names its examples and wraps each, and a schema lists them. */
  private exampleIn({ example, examples }: Tree): unknown {
    if (example !== undefined) return example;
    if (Array.isArray(examples)) return examples[0];
    return this.resolved(Object.values(treeOf(examples))[0]).value;
  }

  /** What a schema's references lead to is checked with the schema, so here it is only looked at. */
  private resolvedSchema(schema: unknown): Tree {
    const { $ref } = treeOf(schema);
    return { ...treeOf(isPointer($ref) ? follow(this.root, $ref) : undefined), ...treeOf(schema) };
  }

  /** An object that may be a reference. What stands beside the reference comes first. */
  private resolved(value: unknown, hops = 0): Tree {
    const { $ref, ...own } = treeOf(value);
    if (typeof $ref !== 'string') return own;
    if (hops === MOST_REFERENCES_IN_A_ROW) throw new DocumentFault(`refers to ${$ref} without end`);
    const target = isPointer($ref) ? follow(this.root, $ref) : undefined;
    if (target === undefined) throw notInDocument($ref);
    return { ...this.resolved(target, hops + 1), ...own };
  }
}

function treeOf(value: unknown): Tree {
  return isTree(value) ? value : {};
}

function saysSomething(schema: Tree): boolean {
  return Object.keys(schema).length > 0;
}
