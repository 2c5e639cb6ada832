import { Body, Get, Post, Query, Res } from '@nestjs/common';
import { ApiBody, ApiConsumes } from '@nestjs/swagger';
import type { FastifyReply } from 'fastify';
import { z } from 'zod';
import { Who, type Caller } from '../access/caller.js';
import { resourceOf, wrap, type Resource } from '../http/paging.js';
import { ApiController, Route } from '../http/routes.js';
import { CatalogueExporter } from './catalogue-exporter.js';
import { CatalogueImporter } from './catalogue-importer.js';
import {
  exportQuery,
  importQuery,
  importedType,
  type ExportQuery,
  type ImportQuery,
  type ImportedTypeView,
} from './catalogue.schemas.js';

@ApiController('catalogue', 'Event types')
export class CatalogueController {
  constructor(
    private readonly exporter: CatalogueExporter,
    private readonly importer: CatalogueImporter,
  ) {}

  @Get()
  @Route('Export the public event types as the webhooks of an OpenAPI 3.1 document, in JSON or YAML', {
    access: 'read',
    forSupport: 'shown',
    answer: z.record(z.string(), z.unknown()),
  })
  async export(
    @Who() caller: Caller,
    @Query({ schema: exportQuery }) query: ExportQuery,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<Buffer> {
    const text = await this.exporter.export(caller, query);
    reply.type(`application/${query.format}; charset=utf-8`);
    return Buffer.from(text);
  }

  @Post('import')
  @ApiConsumes('application/json', 'application/yaml')
  @ApiBody({
    description: 'An OpenAPI 3.1 document, as JSON or YAML.',
    schema: { type: 'object', required: ['webhooks'], additionalProperties: true },
  })
  @Route("Add or update an event type for each of an OpenAPI document's webhooks: all of them, or none", {
    access: 'operate',
    audit: 'event_type.import',
    answer: resourceOf(z.array(importedType)),
  })
  import(
    @Query({ schema: importQuery }) query: ImportQuery,
    @Body() bytes: Buffer | undefined,
  ): Promise<Resource<ImportedTypeView[]>> {
    return wrap(this.importer.import(bytes ?? Buffer.alloc(0), query));
  }
}
