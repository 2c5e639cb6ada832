import pRetry from 'p-retry';
import type { DataSource } from 'typeorm';
import { SECOND } from '#core';
import { isUnavailable } from '../errors.js';
import { connectionFailure } from './tls-advice.js';

/** Waits long enough for a server that was started at the same moment. */
export function connectPatiently(connect: () => Promise<DataSource>): Promise<DataSource> {
  return pRetry(connect, {
    retries: Infinity,
    maxRetryTime: 10 * SECOND,
    maxTimeout: SECOND,
    shouldRetry: ({ error }) => isUnavailable(error),
  }).catch((error: unknown) => {
    throw connectionFailure(error);
  });
}
