import { z } from 'zod';
import { newWebhook } from '../../webhooks/webhook.schemas.js';
import { unsupported } from '../fields.js';

/** What Svix gives a handler and Hookline does not. */
const MISSING_MEMBERS = ['url', 'method', 'env', 'transformationsParams'];

/** Closing delimiters are optional, which keeps matching linear. Templates are captured, since they can hold code. */
const COMMENT_OR_STRING =
  /\/\/.*|\/\*[^]*?(?:\*\/|$)|"(?:\\.|[^"\\\n])*"?|'(?:\\.|[^'\\\n])*'?|(`(?:\\[^]|[^`\\])*`?)/g;

/**
 * A member that the script plainly uses and would not get. Setting one would fail every delivery, and reading one
 * would give `undefined`. It does not follow the handler's parameter into another variable.
 */
export function missingMemberIn(script: string): string | undefined {
  const code = script.replace(COMMENT_OR_STRING, ' $1');
  const parameter = /\bfunction\s+handler\s*\(\s*([\w$]+)/.exec(code)?.[1] ?? 'webhook';
  for (const [, owner, member = ''] of code.matchAll(/(?<![\w$.])([\w$]+)\??\.(\w+)/g)) {
    if (owner === parameter && MISSING_MEMBERS.includes(member)) return member;
  }
  return undefined;
}

export const svixScript = newWebhook.shape.transform.superRefine((script, context) => {
  const member = script && missingMemberIn(script);
  if (member) {
    context.addIssue(
      `uses the webhook's ${member}, but a script has only eventType, payload, headers and cancel`,
    );
  }
});

export const transformationPatch = z.strictObject({
  code: svixScript,
  enabled: z.boolean().optional(),
  variables: unsupported(
    'a script has no variables; write their values into it, and keep credentials in headers',
  ),
});
export type TransformationPatch = z.infer<typeof transformationPatch>;

export interface Transformation {
  code: string | null;
  enabled: boolean;
}
