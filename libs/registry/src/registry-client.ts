import { unescape } from 'node:querystring';
import { z } from 'zod';
import { SECOND, parseJson } from '#core';

const TIMEOUT_MS = 10 * SECOND;
const NO_SUCH_SCHEMA = 40403;
const LAST_ID = 2 ** 31 - 1;

const registered = z.object({
  schema: z.string(),
  schemaType: z.string().nullish(),
  references: z.array(z.object({ name: z.string(), subject: z.string(), version: z.number() })).nullish(),
});
type Registered = z.infer<typeof registered>;

export interface FetchedSchema {
  type: string;
  text: string;
  /** By name, each after those that it needs itself. */
  references: Map<string, string>;
}

/** The two calls that reading needs of a Confluent-compatible registry. */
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
  async schemaOf(id: number): Promise<FetchedSchema | undefined> {
    // A registry answers such an id as it would a wrong address, and that is waited out.
    if (id < 1 || id > LAST_ID) return undefined;
    const schema = await this.get(`/schemas/ids/${id}`);
    if (!schema) return undefined;
    const references = new Map<string, string>();
    if (schema.schemaType !== 'JSON') await this.addReferences(schema, references, new Set());
    return { type: schema.schemaType ?? 'AVRO', text: schema.schema, references };
  }

  private async addReferences(
    { references }: Registered,
    texts: Map<string, string>,
    seen: Set<string>,
  ): Promise<void> {
    for (const { name, subject, version } of references ?? []) {
      if (seen.has(name)) continue;
      seen.add(name);
      // A subject that was deleted softly is still referred to.
      const reference = await this.get(
        `/subjects/${encodeURIComponent(subject)}/versions/${version}?deleted=true`,
      );
      if (!reference) continue;
      await this.addReferences(reference, texts, seen);
      texts.set(name, reference.schema);
    }
  }

  private async get(path: string): Promise<Registered | undefined> {
    let response, answer;
    try {
      response = await fetch(this.base + path, {
        headers: this.headers,
        signal: AbortSignal.timeout(TIMEOUT_MS),
      });
      answer = parseJson(Buffer.from(await response.arrayBuffer()));
    } catch (error) {
      const { cause, message } = error as Error & { cause?: NodeJS.ErrnoException };
      throw new Error(`The schema registry does not answer: ${cause?.code ?? cause?.message ?? message}`, {
        cause: error,
      });
    }
    const code = Number((answer as { error_code?: unknown } | null | undefined)?.error_code);
    // A proxy's or a wrong address's 404 has no such code.
    if (response.status === 404 && code > 40400 && code <= NO_SUCH_SCHEMA) return undefined;
    const schema = response.ok ? registered.safeParse(answer).data : undefined;
    if (!schema) {
      throw new Error(`The schema registry answered ${response.status}, with no schema, to ${path}`);
    }
    return schema;
  }
}
