import type { FailedSend } from '#core';
import { SendFailure, failureOf } from '#sender';
import { failed } from '../services/service-client.js';

/** A client's own timeout. It is shorter than the attempt's, since only the client can say what it was waiting for. */
export function patienceWithin(timeoutMs: number): number {
  return Math.floor(timeoutMs * 0.8);
}

/** Anything but a `SendFailure` is a fault of Hookline's own, and is thrown on. */
export function resultOfError(error: unknown): FailedSend {
  if (error instanceof SendFailure) return failed(error);
  throw error;
}

/** For messages that were rejected together, when only some may be at fault. The lane sends them again in halves. */
export function splitResult(messages: number, reason: string): FailedSend {
  const events = String(messages);
  const message = `A batch of ${events} events was rejected. ${reason}`;
  return { kind: 'split', failure: { code: 'http.batch_refused', message, details: { events } }, waitMs: 0 };
}

export function silence(service: string, timeoutMs: number): SendFailure {
  const timeout = `${timeoutMs} ms`;
  return new SendFailure('timeout.answer', `${service} gave no response within ${timeout}.`, { timeout });
}

/** `what` completes a sentence about the server. */
export function protocolFailure(service: string, what: string): SendFailure {
  const message = `The server ${what}. Check that the port is ${service}'s, and whether it needs TLS.`;
  return new SendFailure('service.misconfigured', message);
}

/** A socket's error, or its closing without one, as the sender would tell it. */
export function socketFailure(error: NodeJS.ErrnoException | null): SendFailure {
  // With TLS 1.3 this comes after the handshake has seemed to succeed.
  if (/_ALERT_.*CERTIFICATE/.test(error?.code ?? '')) {
    const message = 'The broker wants a client certificate, which a destination cannot have. Use a password.';
    return new SendFailure('service.misconfigured', message);
  }
  const { code, message, details } = failureOf(error ?? { code: 'EPIPE' });
  return new SendFailure(code, message, details);
}
