import { randomBytes } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { fileURLToPath } from 'node:url';
import type { NestFastifyApplication } from '@nestjs/platform-fastify';
import { Settings } from '#core';
import { escapeHtml } from '../sign-in/refusal-page.js';
import { SIGN_IN_PATH } from '../sign-in/sign-in.controller.js';

const BUILD = new URL('../../../console/', import.meta.url);

function contentSecurityPolicy(nonce: string, framers: string[]): string {
  return [
    "default-src 'none'",
    "script-src 'self'",
    // The component library writes the operator's colour into a style element.
    `style-src 'self' 'nonce-${nonce}'`,
    "img-src 'self' data:",
    "connect-src 'self'",
    "base-uri 'self'",
    "form-action 'none'",
    `frame-ancestors ${framers.join(' ') || "'none'"}`,
  ].join('; ');
}

/** The relative path from a screen's address to the console's root. It is relative so that it works behind a proxy. */
function baseOf(url: string): string {
  const [path = ''] = url.split('?');
  return '../'.repeat(path.split('/').length - 3) || './';
}

/** Serves the console's files, and its one page at the address of every screen. */
export async function serveConsole(app: NestFastifyApplication): Promise<void> {
  const { portal, access, publicUrl } = app.get(Settings);
  const fastify = app.getHttpAdapter().getInstance();
  let page = await readFile(new URL('index.html', BUILD), 'utf8');
  if (access.oidc) {
    await fastify.register(import('@fastify/cookie'), { hook: false });
    // A sign-in must start on the host where it ends, or its cookie would not come back.
    const start = escapeHtml(`${publicUrl ?? '..'}/${SIGN_IN_PATH}`);
    page = page.replace('</head>', () => `<meta name="staff-sign-in" content="${start}" /></head>`);
  }
  await fastify.register(import('@fastify/static'), {
    root: fileURLToPath(new URL('assets', BUILD)),
    prefix: '/console/assets/',
    preCompressed: true,
    immutable: true,
    maxAge: '1y',
  });
  fastify.get('/console/*', (request, reply) => {
    const nonce = randomBytes(16).toString('base64');
    return reply
      .type('text/html; charset=utf-8')
      .header('Cache-Control', 'no-store')
      .header('Content-Security-Policy', contentSecurityPolicy(nonce, portal.origins))
      .header('Referrer-Policy', 'no-referrer')
      .header('X-Content-Type-Options', 'nosniff')
      .send(page.replace('{{base}}', baseOf(request.url)).replace('{{nonce}}', nonce));
  });
  for (const path of ['/', '/console']) {
    fastify.get(path, ({ url }, reply) => reply.redirect(`console/${url.slice(path.length)}`));
  }
}
