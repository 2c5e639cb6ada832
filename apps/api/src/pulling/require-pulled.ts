import type { Endpoint } from '#store';
import { Problem } from '../http/problem.js';

export function requirePulled({ destinationType }: Endpoint): void {
  if (destinationType === 'pull') return;
  throw new Problem(409, "the endpoint's deliveries are sent to it; change its destination to pull first");
}
