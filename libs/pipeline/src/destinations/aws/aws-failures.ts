// Turns what AWS or its SDK says into a delivery's failure.
import type { Failure } from '#core';
import type { ServiceCode } from '../services/service-client.js';

/** Carries a failure that is known already through the SDK. */
export class KnownFailure extends Error {
  constructor(readonly failure: Failure) {
    super(failure.message);
  }
}

/** By their names as `plainName` gives them. */
export type ErrorNames = Partial<Record<ServiceCode, string[]>>;

export interface AwsService {
  title: string;
  /** Its own, besides those that all services share. */
  errors: ErrorNames;
}

/** A response that is an error, or one entry's error in a batch. The SDK passes on whatever JSON a server gives. */
interface AwsError {
  name?: unknown;
  message?: unknown;
  status?: number;
}

const SHARED_ERRORS: ErrorNames = {
  'service.credentials': [
    'ExpiredToken',
    'IncompleteSignature',
    'InvalidClientTokenId',
    'InvalidSignature',
    'MissingAuthenticationToken',
    'SignatureDoesNotMatch',
    'UnrecognizedClient',
  ],
  'service.denied': ['AccessDenied', 'NotAuthorized', 'OptInRequired', 'KMSAccessDenied', 'KmsAccessDenied'],
  'service.throttled': ['Throttling', 'RequestThrottled', 'KMSThrottling', 'KmsThrottled'],
  'service.unavailable': ['InternalError', 'InternalFailure', 'Internal', 'ServiceUnavailable'],
};

const BY_STATUS: Record<number, ServiceCode> = {
  401: 'service.credentials',
  403: 'service.denied',
  404: 'service.not_found',
  408: 'service.unavailable',
  413: 'service.too_large',
  429: 'service.throttled',
};

/** SQS and EventBridge have no separate error for a size, and say so only in words. */
const ABOUT_SIZE = /must be shorter than|size .* over the limit/i;

/** @throws What was thrown, unless the service or the network is the cause. */
export function failureOfThrown(service: AwsService, thrown: unknown): Failure {
  if (thrown instanceof KnownFailure) return thrown.failure;
  const error = awsErrorOf(thrown);
  if (!error) throw thrown;
  return failureOf(service, error);
}

/** Undefined unless it comes of a response. One that the SDK could not read gives only its status. */
export function awsErrorOf(thrown: unknown): AwsError | undefined {
  if (!(thrown instanceof Object) || !('$response' in thrown)) return undefined;
  const { name, message, $fault, $response } = thrown as Record<string, unknown>;
  const { statusCode: status } = $response as { statusCode: number };
  return $fault === undefined ? { status } : { status, name, message };
}

export function failureOf(service: AwsService, error: AwsError): Failure {
  const { title } = service;
  const { status = 400 } = error;
  const name = textOf(error.name);
  // After its first line, an error about a signature repeats the request's headers, and so any session token.
  const [reason = ''] = textOf(error.message).split('\n');
  const code = codeOf(service, name, reason, status);
  const subject = code === 'service.too_large' ? `The event is too large for ${title}, which` : title;
  const words = name && reason ? `${name}: ${reason}` : `${name || status}.`;
  return { code, message: `${subject} responded ${words}` };
}

export function unconfirmed({ title }: AwsService): Failure {
  return { code: 'service.misconfigured', message: `The response was not a confirmation from ${title}.` };
}

/** An error that is not known to be the event's fault is never final. */
function codeOf({ errors }: AwsService, name: string, reason: string, status: number): ServiceCode {
  const plain = plainName(name);
  const [code] =
    [...Object.entries(errors), ...Object.entries(SHARED_ERRORS)].find(([, names]) =>
      names.includes(plain),
    ) ?? [];
  if (code === 'service.refused' && ABOUT_SIZE.test(reason)) return 'service.too_large';
  if (code) return code as ServiceCode;
  return BY_STATUS[status] ?? (status >= 500 ? 'service.unavailable' : 'service.misconfigured');
}

/** One error has several spellings, such as `KMS.ThrottlingException`. */
function plainName(name: string): string {
  return name.replace(/^AWS\.SimpleQueueService\.|Exception$|\./g, '');
}

/** The SDK puts these words in place of what is missing. */
function textOf(value: unknown): string {
  return typeof value === 'string' && !/^Unknown(Error)?$/.test(value) ? value : '';
}
