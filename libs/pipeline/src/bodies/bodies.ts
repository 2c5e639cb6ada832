import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { EntityManager } from 'typeorm';
import { MINUTE, faultOfScriptHeaders, headOf, layOut, partsOf, type BodyShape, type Failure } from '#core';
import { Metrics } from '#runtime';
import { readScript, type Endpoint } from '#store';
import { Sandbox } from '../sandbox/sandbox.js';
import { VersionBodies } from './version-bodies.js';

/** What a request carries. */
export interface MadeBody {
  kind: 'body';
  body: Buffer;
  /** Those that the endpoint's script set. */
  headers?: Record<string, string>;
}

/** A script failed, or cancelled the delivery. */
export interface NoBody {
  kind: 'script failed' | 'cancelled';
  failure: Failure;
  line?: number;
  /** Why a version's script failed. It is not for tenants. */
  cause?: string;
}

export type Made = MadeBody | NoBody;

/** An event's stored body, and what is to become of it. */
export interface Source {
  tenant: string;
  body: Buffer;
  shape: BodyShape;
}

export type ScriptOwner = Pick<Endpoint, 'seq' | 'id' | 'transform' | 'transformRevision'>;

/** A dead delivery's error is kept in an index, whose entries are small. */
const LONGEST_REASON = 500;
const MOST_SCRIPT_CHARACTERS = 8 * 1024 * 1024;

const CANCELLED: NoBody = {
  kind: 'cancelled',
  failure: { code: 'transform.cancelled', message: "The endpoint's script cancelled this delivery." },
};

/**
 * Makes a delivery's body: its versions, then its format, then its endpoint's own script. The same event and shape
 * always give the same bytes. Each method rejects only as `signal` aborts, or for a fault of Hookline's own.
 */
@Injectable()
export class Bodies {
  private readonly replaced = new LRUCache<string, { script?: string }, [seq: number, revision: string]>({
    maxSize: MOST_SCRIPT_CHARACTERS,
    sizeCalculation: ({ script = '' }) => 256 + script.length,
    ttl: MINUTE,
    ignoreFetchAbort: true,
    fetchMethod: async (_key, _stale, { context }) => ({ script: await readScript(this.db, ...context) }),
  });

  constructor(
    private readonly db: EntityManager,
    private readonly versions: VersionBodies,
    private readonly sandbox: Sandbox,
    private readonly metrics: Metrics,
  ) {}

  async make(owner: ScriptOwner, source: Source, signal?: AbortSignal): Promise<Made> {
    const input = await this.scriptInput(source, signal);
    const { script: revision } = partsOf(source.shape);
    if (input.kind !== 'body' || revision === null) return input;
    const script = await this.scriptOf(owner, revision);
    if (script === undefined) {
      return failed('The script that this delivery was made with is no longer stored.');
    }
    return this.run(script, input.body, source, signal);
  }

  /** The body before the endpoint's own script. */
  async scriptInput({ tenant, body, shape }: Source, signal?: AbortSignal): Promise<Made> {
    const { pin } = partsOf(shape);
    const result = pin ? await this.versions.inVersion(body, pin, tenant, signal) : { body };
    if (result.failure === undefined) return { kind: 'body', body: layOut(result.body, shape) };
    const failure: Failure = { code: 'transform.version', message: result.failure };
    return { kind: 'script failed', failure, cause: result.cause };
  }

  /** Runs an endpoint's script, which need not be saved, on what `scriptInput` gave. */
  async run(script: string, payload: Buffer, { tenant, body }: Source, signal?: AbortSignal): Promise<Made> {
    const result = await this.sandbox.run(script, { eventType: headOf(body).type, payload }, tenant, signal);
    const fault = result.kind === 'done' ? faultOfScriptHeaders(result.headers) : undefined;
    this.metrics.transforms.inc({ script: 'webhook', result: fault ? 'failed' : result.kind });
    if (result.kind === 'cancelled') return CANCELLED;
    if (result.kind === 'failed') return failed(result.reason, result.line);
    if (fault) return failed(fault);
    const headers = Object.keys(result.headers).length > 0 ? result.headers : undefined;
    return { kind: 'body', body: result.body, headers };
  }

  private async scriptOf(owner: ScriptOwner, revision: string): Promise<string | undefined> {
    if (owner.transform !== null && owner.transformRevision === revision) return owner.transform;
    const key = `${owner.id} ${revision}`;
    return (await this.replaced.forceFetch(key, { context: [owner.seq, revision] })).script;
  }
}

/** A script chooses part of its reason, and Postgres would refuse a zero byte. */
function failed(reason: string, line?: number): NoBody {
  const message = reason.slice(0, LONGEST_REASON).replace(/[\p{Cc}\p{Cs}]/gu, ' ');
  return { kind: 'script failed', failure: { code: 'transform.script', message }, line };
}
