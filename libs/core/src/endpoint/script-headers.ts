// The headers that a webhook's script may set.
import { clashingHeader, type RequestFormat } from './request-format.js';

type Values = Record<string, string>;

const SIGNATURES_AND_CREDENTIALS = /^((x-)?webhook-|svix-|proxy-|(authorization|cookie|tracestate)$)/i;
const JSON_TYPE = /^application\/([\w.-]+\+)?json(; ?charset=utf-8)?$/i;

const isContentType = (name: string): boolean => name.toLowerCase() === 'content-type';

/** It does not depend on the endpoint's settings, so a script that passes once passes on every attempt. */
export function faultOfScriptHeaders(headers: Values): string | undefined {
  for (const [name, value] of Object.entries(headers)) {
    if (isContentType(name)) {
      if (!JSON_TYPE.test(value)) return `The script set ${name} to a type that is not JSON, as the body is.`;
    } else if (SIGNATURES_AND_CREDENTIALS.test(name) || clashingHeader(null, [name])) {
      return `The script set the header ${name}, which a script may not set.`;
    }
  }
  return undefined;
}

/** Those that are sent. The endpoint's format and custom headers keep their own values. */
export function scriptHeadersSent(headers: Values, format: RequestFormat | null, custom: string[]): Values {
  const isSent = (name: string): boolean => isContentType(name) || !clashingHeader(format, [...custom, name]);
  return Object.fromEntries(Object.entries(headers).filter(([name]) => isSent(name)));
}

/** `added` replaces a header of the same name, however it is spelt. */
export function withHeaders(headers: Values, added: Values): Values {
  const names = new Set(Object.keys(added).map((name) => name.toLowerCase()));
  const kept = Object.entries(headers).filter(([name]) => !names.has(name.toLowerCase()));
  return { ...Object.fromEntries(kept), ...added };
}
