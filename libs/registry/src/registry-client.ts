import { unescape } from 'node:querystring';
import { z } from 'zod';
import { SECOND, parseJson } from '#core';
import type { SchemaName } from './wire-format.js';

const TIMEOUT_MS = 10 * SECOND;
const NO_SUCH_SCHEMA = 40403;
const LAST_ID = 2 ** 31 - 1;

const registered = z.object({
  schema: z.string(),
  subject: z.string().nullish(),
  schemaType: z.string().nullish(),
  references: z.array(z.object({ name: z.string(), subject: z.string(), version: z.number() })).nullish(),
});
type Registered = z.infer<typeof registered>;

/** Where a schema is registered: the subjects of an id, or the contexts of a GUID. */
const places = z.array(
  z.union([z.string(), z.object({ context: z.string() }).transform(({ context }) => `:${context}:`)]),
);

/** What names an Avro record or a JSON Schema. */
const named = z.object({ name: z.string(), namespace: z.string(), title: z.string() }).partial();

export interface FetchedSchema {
  type: string;
  text: string;
  /** By name, each after those that it needs itself. */
  references: Map<string, string>;
}

/** The calls that reading needs of a Confluent-compatible registry. */
export class RegistryClient {
  private readonly base: string;
  private readonly headers: Record<string, string> = {
    accept: 'application/vnd.schemaregistry.v1+json, application/json',
  };

  constructor(url: string) {
    const { origin, pathname, username, password } = new URL(url);
    this.base = origin + pathname.replace(/\/+$/, '');
    const credentials = Buffer.from(`${unescape(username)}:${unescape(password)}`);
    if (username) this.headers.authorization = `Basic ${credentials.toString('base64')}`;
  }

  /** Undefined only if the registry itself says that it has no such schema. Any other failure rejects. */
  async schemaOf({ id, subject }: SchemaName): Promise<FetchedSchema | undefined> {
    if (typeof id === 'string') {
      return this.withReferences(await this.schemaAt(`/schemas/guids/${id}`), `/schemas/guids/${id}/ids`);
    }
    // A registry answers an id out of range as it does a wrong URL, which would be retried as an outage.
    if (id < 1 || id > LAST_ID) return undefined;
    const path = `/schemas/ids/${id}`;
    // Given the subject, a registry searches its contexts. But a producer may name its subjects otherwise.
    const usual = await this.schemaAt(path + queryOf(subject));
    if (!usual) return this.withReferences(await this.schemaAt(path), `${path}/subjects`);
    const [foundUnder, schema] = (await this.namedAfterRecord(path, subject, usual)) ?? [subject, usual];
    return this.withReferences(schema, `${path}/subjects${queryOf(foundUnder)}`);
  }

  /**
   * If no context has the id under the topic's subject, a registry answers with the default context's schema. Confluent's
   * consumers then ask again, under a subject made of that schema's name, which another context may have.
   */
  private async namedAfterRecord(
    path: string,
    topicSubject: string,
    usual: Registered,
  ): Promise<[subject: string, schema: Registered] | undefined> {
    const name = withoutContext(usual.subject ?? '') === topicSubject ? undefined : recordNameOf(usual);
    if (!name) return undefined;
    const tried = [topicSubject];
    for (const subject of [topicSubject.replace(/(key|value)$/, () => name), name]) {
      const other = registered.safeParse(await this.optionalAnswer(path + queryOf(subject))).data;
      if (other && other.schema !== usual.schema) {
        // Older registries do not say in an answer which subject they found.
        const own = await this.placesAt(`${path}/subjects${queryOf(topicSubject)}`);
        return own.some((place) => tried.includes(withoutContext(place))) ? undefined : [subject, other];
      }
      tried.push(subject);
    }
    return undefined;
  }

  private async withReferences(
    schema: Registered | undefined,
    placesPath: string,
  ): Promise<FetchedSchema | undefined> {
    if (!schema) return undefined;
    const references = new Map<string, string>();
    if (schema.schemaType !== 'JSON' && schema.references?.length) {
      const subject = schema.subject ?? (await this.placesAt(placesPath))[0];
      await this.addReferences({ ...schema, subject }, references, new Set());
    }
    return { type: schema.schemaType ?? 'AVRO', text: schema.schema, references };
  }

  private async placesAt(path: string): Promise<string[]> {
    return places.safeParse(await this.optionalAnswer(path)).data ?? [];
  }

  /** A registry may lack this call, or not allow it. Only an outage rejects. */
  private async optionalAnswer(path: string): Promise<unknown> {
    const { status, answer } = await this.get(path);
    if (status === 429 || status >= 500) throw new Error(`The schema registry answered ${status} to ${path}`);
    return answer;
  }

  private async addReferences(
    parent: Registered,
    texts: Map<string, string>,
    seen: Set<string>,
  ): Promise<void> {
    for (const { name, subject: written, version } of parent.references ?? []) {
      if (seen.has(name)) continue;
      seen.add(name);
      // A reference that names no context is in its parent's.
      const subject = written.startsWith(':.') ? written : contextOf(parent.subject ?? '') + written;
      // A subject that was deleted softly is still referred to.
      const reference = await this.schemaAt(
        `/subjects/${encodeURIComponent(subject)}/versions/${version}?deleted=true`,
      );
      if (!reference) continue;
      await this.addReferences({ ...reference, subject: reference.subject ?? subject }, texts, seen);
      texts.set(name, reference.schema);
    }
  }

  private async schemaAt(path: string): Promise<Registered | undefined> {
    const { status, answer } = await this.get(path);
    const code = Number((answer as { error_code?: unknown } | null | undefined)?.error_code);
    // A proxy's or a wrong address's 404 has no such code. A registry that predates GUIDs will never have one.
    const isAbsent =
      (code > 40400 && code <= NO_SUCH_SCHEMA) || (code === 404 && path.startsWith('/schemas/guids/'));
    if (status === 404 && isAbsent) return undefined;
    const schema = status === 200 ? registered.safeParse(answer).data : undefined;
    if (!schema) throw new Error(`The schema registry answered ${status}, with no schema, to ${path}`);
    return schema;
  }

  private async get(path: string): Promise<{ status: number; answer: unknown }> {
    try {
      const response = await fetch(this.base + path, {
        headers: this.headers,
        signal: AbortSignal.timeout(TIMEOUT_MS),
      });
      return { status: response.status, answer: parseJson(Buffer.from(await response.arrayBuffer())) };
    } catch (error) {
      const { cause, message } = error as Error & { cause?: NodeJS.ErrnoException };
      throw new Error(`The schema registry does not answer: ${cause?.code ?? cause?.message ?? message}`, {
        cause: error,
      });
    }
  }
}

/** `:.sales:` for `:.sales:orders-value`, and nothing for a subject in the default context. */
function contextOf(subject: string): string {
  return /^:\.[^:]+:/.exec(subject)?.[0] ?? '';
}

function withoutContext(subject: string): string {
  return subject.slice(contextOf(subject).length);
}

function queryOf(subject: string): string {
  return `?subject=${encodeURIComponent(subject)}`;
}

/** The full name that Confluent's serializers put in a subject. Of a Protobuf file, it is the first message's. */
function recordNameOf({ schema, schemaType }: Registered): string | undefined {
  const { name, namespace, title } =
    schemaType === 'PROTOBUF'
      ? {
          name: /\bmessage\s+(\w+)\s*{/.exec(schema)?.[1],
          namespace: /\bpackage\s+([\w.]+)\s*;/.exec(schema)?.[1],
          title: undefined,
        }
      : (named.safeParse(parseJson(Buffer.from(schema))).data ?? {});
  if (schemaType === 'JSON') return title;
  return name && namespace && !name.includes('.') ? `${namespace}.${name}` : name;
}
