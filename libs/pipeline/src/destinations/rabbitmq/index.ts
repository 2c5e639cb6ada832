import type { RabbitMqFields } from '#core';
import type { Connect } from '../services/service-client.js';

export const connect: Connect<RabbitMqFields> = () => {
  throw new Error('The rabbitmq client is not written yet.');
};
