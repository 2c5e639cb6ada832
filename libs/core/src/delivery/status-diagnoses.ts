import type { Words } from './failure-diagnoses.js';

const CHECK_LOGS = "Look in the receiver's logs at the time of the attempt.";
const FINAL = 'Unless the endpoint retries 4xx answers, this answer is final, so retry once it is fixed.';
const CREDENTIALS = `Check that the receiver has this endpoint's secret, verifies the raw body and has the right time, and that the endpoint's credentials and custom headers are still valid.`;

/** Each summary follows "The receiver answered 404". */
const BY_STATUS: Partial<Record<number, Words>> = {
  400: [
    'it took the request for malformed',
    `Read its answer for the reason. Many receivers answer this to a signature that does not match, so check the secret too. ${FINAL}`,
  ],
  401: ['it did not accept the signature or credentials', `${CREDENTIALS} Then retry.`],
  403: [
    'it, or a firewall in front of it, forbade the request',
    `${CREDENTIALS} Exempt the path from CSRF and bot protection, then retry.`,
  ],
  404: [
    'it has nothing at this path',
    `Check the path in the endpoint's URL, and that the route is deployed. ${FINAL}`,
  ],
  405: ['it does not take POST at this path', `Make the route accept POST, or correct the URL. ${FINAL}`],
  408: [
    'it gave up waiting for the request',
    'Check its load, and how long it waits for a request. This answer is retried on the usual schedule.',
  ],
  409: [
    'the event conflicts with what it has',
    `An event can arrive twice, so answer 2xx to one that you already have. ${FINAL}`,
  ],
  410: [
    'it says that the endpoint is gone for good',
    'This answer disables the endpoint, except in a test. If it was not meant, fix the receiver, enable the endpoint, then retry.',
  ],
  413: [
    'the body is larger than it accepts',
    `Raise the limit to 2 MiB, which holds any event, in the receiver and any proxy in front of it. ${FINAL}`,
  ],
  415: ['it does not accept JSON', `Make the route accept Content-Type: application/json. ${FINAL}`],
  422: [
    "it did not accept the event's content",
    `Read its answer for the reason. Answer 2xx to events that you do not need, or unsubscribe from them. ${FINAL}`,
  ],
  425: ['it was not ready for the request', 'This answer is retried on the usual schedule.'],
  429: [
    'it is getting too many requests',
    "Give the endpoint a rate limit that the receiver can bear, or raise the receiver's own. This answer is retried, and Retry-After is honoured up to a day.",
  ],
  431: [
    "the request's headers are larger than it accepts",
    `Shorten the endpoint's custom headers, or raise the receiver's limit. ${FINAL}`,
  ],
  502: [
    'its gateway got no valid answer from the application',
    'Check that the application is running, and that the proxy or load balancer in front of it can reach it.',
  ],
  503: [
    'it is unavailable',
    'Check whether it is down, overloaded or being deployed. Pause the endpoint during long maintenance, so that no delivery runs out of retries.',
  ],
  504: [
    'its gateway gave up waiting for the application',
    'Answer as soon as the event is stored, and do slow work afterwards. The event may have been processed, so deduplicate by its id.',
  ],
};

const BY_CLASS: Partial<Record<number, Words>> = {
  3: [
    'a redirect, which is never followed',
    "Set the endpoint's URL to the final address, which the answer's Location header gives. Look for a missing slash, www or https, or a login page.",
  ],
  4: ['it refused the request', `Read its answer for the reason. ${FINAL}`],
  5: ['it failed while handling the request', `${CHECK_LOGS} Fix the error, then retry.`],
};

const UNKNOWN: Words = ['a status that HTTP does not define', `Answer 2xx to accept an event. ${CHECK_LOGS}`];

export function diagnoseStatus(status: number): Words | null {
  const statusClass = Math.floor(status / 100);
  if (statusClass === 2) return null;
  const [meaning, advice] = BY_STATUS[status] ?? BY_CLASS[statusClass] ?? UNKNOWN;
  return [`The receiver answered ${status}: ${meaning}.`, advice];
}
