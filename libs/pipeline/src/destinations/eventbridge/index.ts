import type { EventBridgeFields } from '#core';
import type { Connect } from '../services/service-client.js';

export const connect: Connect<EventBridgeFields> = () => {
  throw new Error('The eventbridge client is not written yet.');
};
