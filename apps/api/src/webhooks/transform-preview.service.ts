import { Injectable } from '@nestjs/common';
import { EntityManager } from 'typeorm';
import { Settings, scriptHeadersSent } from '#core';
import { Bodies, Vault, type Made } from '#pipeline';
import { StoredEvent, findEventSeqs, presentShape, type Endpoint } from '#store';
import type { Caller } from '../access/caller.js';
import { testEvent } from '../deliveries/test-event.js';
import { Problem } from '../http/problem.js';
import { checkVersion } from '../versions/check-version.js';
import { findEndpoint } from './find-endpoint.js';
import { withScriptTime } from './script-time.js';
import type { TransformPreview, TransformTrial } from './transform-preview.schemas.js';
import { WebhookWriter } from './webhook-writer.js';

/** Makes a body as a delivery would, with a script that need not be saved. */
@Injectable()
export class TransformPreviewService {
  constructor(
    private readonly db: EntityManager,
    private readonly bodies: Bodies,
    private readonly writer: WebhookWriter,
    private readonly vault: Vault,
    private readonly settings: Settings,
  ) {}

  async preview(caller: Caller, trial: TransformTrial): Promise<TransformPreview> {
    const endpoint = trial.webhook_id ? await findEndpoint(this.db, caller, trial.webhook_id) : undefined;
    const tenant = this.writer.tenantOf(caller, trial.tenant ?? endpoint?.tenant);
    if (endpoint && endpoint.tenant !== tenant) {
      throw Problem.inField('tenant', "is not the endpoint's");
    }
    const {
      transform = endpoint?.transform ?? null,
      format = endpoint?.format ?? null,
      api_version: apiVersion = endpoint?.apiVersion ?? null,
    } = trial;
    checkVersion(this.settings, apiVersion, endpoint?.apiVersion);
    const source = {
      tenant,
      body: await this.eventOf(tenant, trial, endpoint),
      shape: await presentShape(this.db, { format, apiVersion, transformRevision: null }),
    };

    const [input, made] = await withScriptTime(caller, async (signal): Promise<[Made, Made]> => {
      const input = await this.bodies.scriptInput(source, signal);
      const isLast = input.kind !== 'body' || transform === null;
      return [input, isLast ? input : await this.bodies.run(transform, input.body, source, signal)];
    });
    const blank = {
      input: input.kind === 'body' ? String(input.body) : null,
      body: null,
      headers: {},
      error: null,
      line: null,
    };
    if (made.kind === 'body') {
      const custom = Object.keys((endpoint?.headers && this.vault.read(endpoint).headers) ?? {});
      const headers = scriptHeadersSent(made.headers ?? {}, format, custom);
      return { ...blank, result: 'done', body: String(made.body), headers };
    }
    if (made.kind === 'cancelled') return { ...blank, result: 'cancelled' };
    const cause = made.cause && !caller.isBound ? ` ${made.cause}` : '';
    return { ...blank, result: 'failed', error: made.failure.message + cause, line: made.line ?? null };
  }

  private async eventOf(
    tenant: string,
    { event_id, type }: TransformTrial,
    endpoint?: Endpoint,
  ): Promise<Buffer> {
    if (event_id === undefined) {
      return (await testEvent(this.db, this.settings, endpoint?.id ?? null, type)).body;
    }
    if (type !== undefined) {
      throw Problem.inField('type', 'cannot be given together with an event');
    }
    // No webhook can get an internal event, whoever asks.
    const [seq = 0] = await findEventSeqs(this.db, event_id, tenant, { publicOnly: true });
    const event = await this.db.findOne(StoredEvent, { where: { seq }, select: { seq: true, body: true } });
    if (!event?.body) throw new Problem(404, 'there is no such event');
    return Buffer.from(event.body);
  }
}
