import type { AttemptReport, Failure } from '#core';
import { Deadline } from '../deadline.js';
import type { Token, TokenOutcome, TokenSource } from './token-source.js';

/** A request that needs a token. */
interface BearerRequest {
  /** For all of it: the token, the request, and both again after a 401. */
  timeoutMs: number;
  isTest: boolean;
  signal: AbortSignal | undefined;
  /** Its report has the exchange if there is an `earlier` token, whose echoes are masked too. */
  post(token: Token, deadline: Deadline, earlier?: Token): Promise<AttemptReport>;
  notSent(failure: Failure, startedAt: number): AttemptReport;
}

const CALLER_LEFT: Failure = {
  code: 'connection.caller_left',
  message: 'The caller left before the token came.',
};

/** Posts with the webhook's token. After a 401 it tries once more with a fresh one, and reports both tries. */
export async function postWithToken(tokens: TokenSource, request: BearerRequest): Promise<AttemptReport> {
  const { timeoutMs, signal } = request;
  const deadline = new Deadline(timeoutMs);
  const inTime = async (outcome: TokenOutcome | Promise<TokenOutcome>): Promise<TokenOutcome> => {
    const came = outcome instanceof Promise ? await deadline.waitFor(outcome, signal) : outcome;
    return came ?? { failure: signal?.aborted ? CALLER_LEFT : timedOut(timeoutMs) };
  };
  const post = async (token: Token, earlier?: Token): Promise<AttemptReport> => {
    const report = await request.post(token, deadline, earlier);
    const status = report.response?.status;
    if (status && status !== 401) token.wasAccepted = true;
    return report;
  };

  const startedAt = Date.now();
  const token = await inTime(tokens.get({ isUrgent: request.isTest }));
  if (token.failure) return request.notSent(token.failure, startedAt);
  const first = await post(token);
  const replacement = first.response?.status === 401 ? tokens.replace(token) : undefined;
  if (!replacement) return first;

  const fresh = await inTime(replacement);
  // The 401 says nothing of the delivery until a fresh token has been tried, so it is not final.
  if (fresh.failure) return { ...first, result: { kind: 'retry', failure: fresh.failure, waitMs: 0 } };
  const second = await post(fresh, token);
  // Attempts are told apart by their start.
  return { ...second, earlier: { ...first, startedAt: Math.min(first.startedAt, second.startedAt - 1) } };
}

function timedOut(timeoutMs: number): Failure {
  return { code: 'oauth.unreachable', message: `The token server gave no token within ${timeoutMs} ms.` };
}
