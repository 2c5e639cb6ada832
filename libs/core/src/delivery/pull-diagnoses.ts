/** How a delivery that its receiver pulls can fail. */
export const PULL_DIAGNOSES = {
  'timeout.ack': [
    'A consumer fetched this delivery, and did not acknowledge it in time.',
    "Acknowledge each delivery once it is handled, or raise the endpoint's timeout.",
  ],
} satisfies Record<string, [summary: string, advice: string]>;
