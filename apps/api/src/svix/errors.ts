import type { FastifyRequest } from 'fastify';
import type { FieldProblem } from '#core';

const SVIX_ROOT = '/api/v1/';

/** The shared services name a field as Hookline's own API does. */
const SVIX_FIELDS = new Map([
  ['svix.uid', 'uid'],
  ['delivery_rate_limit', 'throttleRate'],
  ['external_id', 'uid'],
  ['events', 'eventTypes'],
  ['rate_limit', 'throttleRate'],
  ['transform', 'code'],
]);

const CODES: Partial<Record<number, string>> = {
  401: 'authentication_failed',
  403: 'insufficient access',
  404: 'not_found',
  409: 'conflict',
  413: 'payload_too_large',
  429: 'rate_limit_exceeded',
  500: 'server_error',
  503: 'server_error',
};

interface Failure {
  status: number;
  message: string;
  errors: FieldProblem[];
  /** Where Svix has a code of its own for the cause. */
  svixCode?: string;
}

interface SvixError {
  status: number;
  body: { code: string; detail: string } | { detail: { loc: string[]; msg: string; type: string }[] };
}

export function isSvixCall({ url }: { url: string }): boolean {
  return url.startsWith(SVIX_ROOT);
}

/** Svix has one body for bad input, with the status 422, and another for everything else. */
export function svixErrorOf(
  { status, message, errors, svixCode }: Failure,
  request: FastifyRequest,
): SvixError {
  const problems = errors.map(({ field, message }) => ({ path: pathOf(field), message }));
  if (svixCode || (status !== 400 && status !== 422)) {
    const detail = problems.map(({ path, message }) => `${path.join('.')} ${message}`).join('; ') || message;
    return { status, body: { code: svixCode ?? CODES[status] ?? 'generic_error', detail } };
  }
  const detail = (problems.length > 0 ? problems : [{ path: [], message }]).map(({ path, message }) => ({
    loc: locationOf(path, request),
    msg: message,
    type: 'value_error',
  }));
  return { status: 422, body: { detail } };
}

function pathOf(field: string): string[] {
  const [first = '', ...rest] = (SVIX_FIELDS.get(field) ?? field).split('.');
  return [SVIX_FIELDS.get(first) ?? first, ...rest].map((step) => step.replace(/^\d+$/, '[$&]'));
}

function locationOf(path: string[], { params, query }: FastifyRequest): string[] {
  const [field = 'body'] = path;
  if (field === 'body' || field === 'query') return [field];
  if (field === 'Idempotency-Key') return ['header', 'idempotency-key'];
  if (Object.hasOwn(query ?? {}, field)) return ['query', ...path];
  return [Object.hasOwn(params ?? {}, field) ? 'path' : 'body', ...path];
}
