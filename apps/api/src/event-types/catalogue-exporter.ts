import { Injectable } from '@nestjs/common';
import { EntityManager } from 'typeorm';
import { Settings, asOfVersion, entryFor, inTurn, inTurns, openApiOf, writeJson, yamlWriting } from '#core';
import { EventType } from '#store';
import type { Caller } from '../access/caller.js';
import { tenantVersion } from '../versions/tenant-version.js';
import type { ExportQuery } from './catalogue.schemas.js';
import { typesInSight } from './find-event-type.js';

@Injectable()
export class CatalogueExporter {
  constructor(
    private readonly db: EntityManager,
    private readonly settings: Settings,
  ) {}

  /** The document is made to be published, so it has no internal or archived type, whoever asks. */
  async export({ key }: Caller, { format, api_version }: ExportQuery): Promise<string> {
    const version = api_version ?? (await tenantVersion(this.db, key.tenant ?? undefined));
    const stored = await this.db.find(EventType, {
      where: { ...typesInSight({ publicOnly: true }), isArchived: false },
      order: { name: 'ASC' },
    });
    const types = stored.map((type) => ({
      name: type.name,
      description: type.description,
      isDeprecated: type.isDeprecated,
      ...asOfVersion(type, version),
    }));
    const isOlder = stored.some(({ versions }) => entryFor(versions, version));

    const owner = key.tenant ?? key.id;
    const apiVersion = version ?? this.settings.apiVersion;
    const document = await inTurns(owner, openApiOf(types, { apiVersion, isOlder }));
    return format === 'yaml'
      ? inTurns(owner, await yamlWriting(document))
      : inTurn(owner, () => `${writeJson(document, 2)}\n`);
  }
}
