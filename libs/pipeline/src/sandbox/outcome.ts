// Reads what the prelude says of a run. None of it is trusted.
import { MAX_RESULT_BYTES, scriptFailed, type ScriptResult } from './script.js';

const MEMBERS = ['eventType', 'payload', 'headers', 'cancel'];
const MAX_HEADERS = 20;
const MAX_HEADER_KIB = 8;
const HEADER_NAME = /^[\w!#$%&'*+.^`|~-]+$/;
const HEADER_VALUE = /^[\t -~]*$/;

export const SCRIPT_NAME = 'script.js';
export const TOO_DEEP = 'recursed too deeply';
export const TOO_LARGE = scriptFailed(`returned more than ${MAX_RESULT_BYTES / 1024 / 1024} MiB`);
const UNREADABLE = scriptFailed('returned something that cannot be written as JSON');

export function isTooLarge(text: string): boolean {
  return Buffer.byteLength(text) > MAX_RESULT_BYTES;
}

/** `output` is a line about the returned object, and then its payload. */
export function resultOf(output: string, eventType: string): ScriptResult<string> {
  if (isTooLarge(output)) return TOO_LARGE;
  const lineEnd = output.indexOf('\n');
  const returned = parsed(output.slice(0, lineEnd));
  if (returned === 'promise') return scriptFailed('returned a promise, but its handler cannot be async');
  if (returned === null) {
    return scriptFailed('did not return the webhook: end its handler with "return webhook"');
  }
  if (!isObject(returned) || !Array.isArray(returned.names)) return UNREADABLE;

  const extra = returned.names.map(String).find((name) => !MEMBERS.includes(name));
  const other = extra ?? ((returned.eventType ?? eventType) === eventType ? undefined : 'eventType');
  if (other !== undefined) {
    return scriptFailed(`set "${tidy(other)}", but may set only payload, headers and cancel`);
  }
  if (typeof (returned.cancel ?? false) !== 'boolean') {
    return scriptFailed('set cancel to neither true nor false');
  }
  if (returned.cancel) return { kind: 'cancelled' };

  const headers = returned.headers ?? {};
  const fault = faultOfHeaders(headers);
  if (fault) return scriptFailed(fault);
  const body = output.slice(lineEnd + 1);
  if (body === '') return scriptFailed('returned no payload');
  if (parsed(body) === undefined) return UNREADABLE;
  return { kind: 'done', body, headers: headers as Record<string, string> };
}

/** `description` has the text of what was thrown, and its stack if it is an error. */
export function failureOf(description: string): ScriptResult<string> {
  const thrown = parsed(description);
  if (!isObject(thrown)) return scriptFailed('threw something that cannot be shown');
  const text = tidy(String(thrown.text)).replace(/\.$/, '');
  const place = /script\.js:(\d{1,6})/.exec(String(thrown.stack))?.[1];
  const line = place === undefined ? undefined : Number(place);
  return scriptFailed(
    /^(Internal|Syntax)Error: stack overflow$/.test(text) ? TOO_DEEP : `threw ${text}`,
    line,
  );
}

function faultOfHeaders(headers: unknown): string | undefined {
  if (!isObject(headers)) return 'set headers to something other than an object';
  const entries = Object.entries(headers);
  if (entries.length > MAX_HEADERS) return `set more than ${MAX_HEADERS} headers`;
  const names = new Set<string>();
  let bytes = 0;
  for (const [name, value] of entries) {
    const header = `set the header "${tidy(name)}"`;
    if (!HEADER_NAME.test(name) || name === '__proto__') return `${header}, which is not a valid name`;
    if (names.has(name.toLowerCase())) return `${header} twice`;
    if (typeof value !== 'string') return `${header} to something other than a string`;
    if (!HEADER_VALUE.test(value)) return `${header} to text that is not printable ASCII`;
    names.add(name.toLowerCase());
    bytes += name.length + value.length;
  }
  return bytes > MAX_HEADER_KIB * 1024 ? `set more than ${MAX_HEADER_KIB} KiB of headers` : undefined;
}

function parsed(json: string): unknown {
  try {
    return JSON.parse(json);
  } catch {
    return undefined;
  }
}

function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** A script's own words can be long or hold anything. */
function tidy(text: string): string {
  return text.slice(0, 300).replace(/[\p{Cc}\p{Cs}]/gu, ' ');
}
