const APP = '/app/*';
const ENDPOINT = `${APP}/endpoint/*`;
const MESSAGE = `${APP}/msg/*`;

const METHODS_BY_PATH = {
  '/app': 'GET POST',
  [APP]: 'GET PUT PATCH DELETE',
  [`${APP}/attempt/endpoint/*`]: 'GET',
  [`${APP}/attempt/msg/*`]: 'GET',
  [`${APP}/endpoint`]: 'GET POST',
  [ENDPOINT]: 'GET PUT PATCH DELETE',
  [`${ENDPOINT}/headers`]: 'GET PUT PATCH',
  [`${ENDPOINT}/msg`]: 'GET',
  [`${ENDPOINT}/recover`]: 'POST',
  [`${ENDPOINT}/secret`]: 'GET',
  [`${ENDPOINT}/secret/rotate`]: 'POST',
  [`${ENDPOINT}/send-example`]: 'POST',
  [`${ENDPOINT}/stats`]: 'GET',
  [`${APP}/msg`]: 'GET POST',
  [MESSAGE]: 'GET',
  [`${MESSAGE}/attempt/*`]: 'GET',
  [`${MESSAGE}/attempt/*/content`]: 'DELETE',
  [`${MESSAGE}/content`]: 'DELETE',
  [`${MESSAGE}/endpoint`]: 'GET',
  [`${MESSAGE}/endpoint/*/resend`]: 'POST',
  '/auth/app-portal-access/*': 'POST',
  '/auth/logout': 'POST',
  '/event-type': 'GET POST',
  '/event-type/*': 'GET PUT PATCH DELETE',
  '/health': 'GET HEAD',
  '/health/ping': 'GET HEAD',
};

/** The operations of Svix's open server, such as `GET /app/*`. */
export const OPERATIONS = Object.entries(METHODS_BY_PATH).flatMap(([path, methods]) =>
  methods.split(' ').map((method) => `${method} ${path}`),
);

/** Whether a request, such as `GET /app/acme?limit=1`, is a call of the operation. */
export function isCallOf(operation: string, request: string): boolean {
  return new RegExp(`^${operation.replaceAll('*', '[^/?]+')}(\\?|$)`).test(request);
}
