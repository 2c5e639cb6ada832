import type { KafkaFields } from '#core';
import type { Connect } from '../services/service-client.js';

export const connect: Connect<KafkaFields> = () => {
  throw new Error('The kafka client is not written yet.');
};
