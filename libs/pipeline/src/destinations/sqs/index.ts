import type { SqsFields } from '#core';
import type { Connect } from '../services/service-client.js';

export const connect: Connect<SqsFields> = () => {
  throw new Error('The sqs client is not written yet.');
};
