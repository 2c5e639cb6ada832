import { reply, startReceiver, type Answer } from '../../harness/index.js';
import type { Place, Received } from '../contract.js';

const MOST_BYTES = 100_000;

type Admits = (authorization: string | undefined) => boolean | Promise<boolean>;

/** Responds with 401 unless the Authorization header is right. */
export function guarded(
  admits: Admits,
  answer: Exclude<Answer, number> = (response) => response.end(),
): Answer {
  return async (response, request) =>
    (await admits(request.headers.authorization)) ? answer(response, request) : response.writeHead(401).end();
}

/** A receiver behind authentication, for the contract. */
export async function guardedPlace(
  admits: Admits,
  auth: Record<string, string>,
  wrongAuth: Record<string, string>,
): Promise<Place> {
  const received: Received[] = [];
  const accept = guarded(admits, (response, { id, body, headers }) => {
    if (body.length > MOST_BYTES) return response.writeHead(413).end();
    received.push({ id, body: body.toString(), attributes: headers });
    return response.end();
  });
  const receiver = await startReceiver(accept);
  const answerWith = (answer: Answer) => {
    receiver.answer = answer;
    return () => (receiver.answer = accept);
  };
  return {
    fields: { url: receiver.url, auth },
    wrongCredentials: { url: receiver.url, auth: wrongAuth },
    tooLargeBytes: 2 * MOST_BYTES,
    received: () => Promise.resolve(received),
    throttle: () => answerWith(reply(429, { 'Retry-After': '1' })),
    refuse: () => answerWith(422),
    async stop() {
      await receiver.close();
      return () => receiver.listen();
    },
  };
}
