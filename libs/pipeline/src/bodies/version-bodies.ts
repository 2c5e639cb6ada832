import { hash } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import {
  MINUTE,
  buildBody,
  dataOf,
  headOf,
  isNewerThan,
  jsonMembers,
  type Pin,
  type VersionStep,
} from '#core';
import { Log, Metrics } from '#runtime';
import { VersionTransforms } from '../endpoints/version-transforms.js';
import { Sandbox } from '../sandbox/sandbox.js';
import type { ScriptResult } from '../sandbox/script.js';
import { SharedResults } from './shared-results.js';

export type VersionResult =
  | { body: Buffer; failure?: undefined }
  /** `failure` is for anyone. `cause` may quote the operator's script, so it is not for tenants. */
  | { failure: string; cause: string };

interface Head {
  id: string;
  type: string;
  api_version?: string;
  created_at: string;
  test?: true;
}

const KEPT = { bytes: 32 * 1024 * 1024, keptMs: MINUTE };
const BYTES_PER_ENTRY = 512;

/** Takes an event's body to an older version. */
@Injectable()
export class VersionBodies {
  private readonly made = new SharedResults<VersionResult>({
    ...KEPT,
    bytesOf: (result) => BYTES_PER_ENTRY + (result.failure === undefined ? result.body : result.cause).length,
  });
  private readonly digests = new WeakMap<Buffer, string>();
  private readonly logged = new LRUCache<string, true>({ max: 1000, ttl: MINUTE });

  constructor(
    private readonly transforms: VersionTransforms,
    private readonly sandbox: Sandbox,
    private readonly metrics: Metrics,
    private readonly log: Log,
  ) {}

  /** The body as a webhook with this pin gets it, made once for all that share it. A script's fault is a result. */
  async inVersion(body: Buffer, pin: Pin, tenant: string, signal?: AbortSignal): Promise<VersionResult> {
    const head = headOf(body) as Head;
    if (!isNewerThan(head.api_version, pin.version)) return { body };
    const steps = await this.transforms.stepsFor(head.type, head.api_version, pin);
    if (steps.length === 0) return { body: withData(head, pin.version, dataOf(body)) };

    const applyAll = async (stop: AbortSignal): Promise<VersionResult> => {
      let latest = body;
      for (const step of steps) {
        const result = await this.applyVersion(step, latest, tenant, stop);
        this.metrics.transforms.inc({ script: 'version', result: result.failure ? 'failed' : 'done' });
        if (result.failure !== undefined) {
          this.warn(head, step, tenant);
          return result;
        }
        latest = result.body;
      }
      const isThere = steps.at(-1)?.version === pin.version;
      return { body: isThere ? latest : withData(head, pin.version, dataOf(latest)) };
    };
    // Not by the event's id, which can be used again once the event is gone.
    return this.made.get(`${this.digestOf(body)} ${pin.version} ${pin.revision} ${tenant}`, applyAll, signal);
  }

  /** Runs one version's transform on a body in the next newer version. */
  async applyVersion(
    { version, transform }: VersionStep,
    body: Buffer,
    tenant: string,
    signal?: AbortSignal,
  ): Promise<VersionResult> {
    const head = headOf(body) as Head;
    const result = await this.sandbox.run(transform, { eventType: head.type, payload: body }, tenant, signal);
    const data = dataIn(result, head);
    if (typeof data !== 'string') return { body: withData(head, version, data) };
    return { failure: `The event could not be converted to version ${version}.`, cause: data };
  }

  private digestOf(body: Buffer): string {
    const digest = this.digests.get(body) ?? hash('sha256', body, 'base64');
    this.digests.set(body, digest);
    return digest;
  }

  /** Once a minute for each version of a type. The script's error is left out, since it may quote the event. */
  private warn({ id, type }: Head, { version }: VersionStep, tenant: string): void {
    const key = `${version} ${type}`;
    if (this.logged.has(key)) return;
    this.logged.set(key, true);
    this.log.warn(
      { tenant, event_id: id, type, version },
      "a version's transform failed: POST /api/transform-preview with this event and api_version says why",
    );
  }
}

function withData({ id, type, created_at, test }: Head, apiVersion: string, data: Buffer): Buffer {
  return buildBody({ id, type, apiVersion, createdAt: created_at, test, data });
}

/** The `data` that a version's script made, or what it did wrong. */
function dataIn(result: ScriptResult, head: Head): Buffer | string {
  if (result.kind === 'failed') return result.reason;
  if (result.kind === 'cancelled') return "The script set cancel, which only a webhook's own script may.";
  const { body, headers } = result;
  if (Object.keys(headers).length > 0) {
    return "The script set headers, which only a webhook's own script may.";
  }
  const members = jsonMembers(body)?.members ?? [];
  const data = members.find(({ name }) => name === 'data');
  if (!data) return 'The script left no payload.data.';
  const isUnchanged = ({ name, start, end }: typeof data): boolean =>
    Object.hasOwn(head, name) && JSON.parse(body.toString('utf8', start, end)) === head[name as keyof Head];
  const keepsHead =
    members.length === Object.keys(head).length + 1 &&
    members.every((member) => member === data || isUnchanged(member));
  return keepsHead
    ? body.subarray(data.start, data.end)
    : 'The script changed more of the payload than its data.';
}
