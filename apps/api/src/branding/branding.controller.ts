import { Controller, Get, Header, StreamableFile } from '@nestjs/common';
import { ApiOperation, ApiResponse, ApiTags } from '@nestjs/swagger';
import { z } from 'zod';
import { Settings } from '#core';
import { resourceOf, type Resource } from '../http/paging.js';
import { found } from '../http/problem.js';
import { readLogo, type Logo } from './logo.js';

/** An SVG that is opened directly is a document, and could otherwise run script on this origin. */
const INERT = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; sandbox";

const branding = z
  .object({ name: z.string(), color: z.string().nullable().describe('As `#rrggbb`.'), has_logo: z.boolean() })
  .meta({ id: 'Branding' });
type Branding = z.infer<typeof branding>;

/** Needs no key, since the console shows it before anyone has signed in. */
@Controller('api/branding')
@ApiTags('Branding')
export class BrandingController {
  private readonly file: Logo | undefined;

  constructor(private readonly settings: Settings) {
    const { logoFile } = settings.portal;
    this.file = logoFile === undefined ? undefined : readLogo(logoFile);
  }

  @Get()
  @ApiOperation({ summary: "Get the console's name and colour" })
  @ApiResponse({ status: 200, description: 'OK', standardSchema: resourceOf(branding) })
  get(): Resource<Branding> {
    const { name, color = null } = this.settings.portal;
    return { data: { name, color, has_logo: this.file !== undefined } };
  }

  @Get('logo')
  @ApiOperation({ summary: "Get the console's logo" })
  @ApiResponse({
    status: 200,
    description: 'OK',
    content: { 'image/*': { schema: { type: 'string', format: 'binary' } } },
  })
  @ApiResponse({ status: 404, description: 'There is none' })
  @Header('Content-Security-Policy', INERT)
  @Header('X-Content-Type-Options', 'nosniff')
  @Header('Cache-Control', 'max-age=300')
  logo(): StreamableFile {
    const { bytes, type } = found(this.file, 'logo');
    return new StreamableFile(bytes, { type });
  }
}
