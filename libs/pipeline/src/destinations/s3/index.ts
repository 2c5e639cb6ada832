import type { S3Fields } from '#core';
import type { Connect } from '../services/service-client.js';

export const connect: Connect<S3Fields> = () => {
  throw new Error('The s3 client is not written yet.');
};
