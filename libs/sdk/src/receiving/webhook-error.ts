/** Hookline retries 408 and 5xx, and gives a delivery up at once on the others. */
const STATUSES = {
  invalid_secret: 500,
  body_already_parsed: 500,
  missing_signature: 401,
  invalid_timestamp: 401,
  // Each attempt has a new timestamp, so a real one was held up or met a wrong clock, and deserves another.
  stale_timestamp: 408,
  wrong_signature: 401,
  invalid_body: 400,
  body_too_large: 413,
  // Hookline halves a batch that gets this status, whereas it would retry the whole of it after a 5xx.
  unexpected_batch: 422,
  batch_failed: 422,
};

export type WebhookErrorCode = keyof typeof STATUSES;

/** Why a request was not accepted. The message holds no secret, so it may go in the answer. */
export class WebhookError extends Error {
  override readonly name = 'WebhookError';
  /** The HTTP status to answer with. */
  readonly status: number;

  constructor(
    readonly code: WebhookErrorCode,
    message: string,
  ) {
    super(message);
    this.status = STATUSES[code];
  }
}
