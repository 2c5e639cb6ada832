/** How a queue or a bucket can turn a delivery down. Each message names the service, and what it said. */
export const SERVICE_DIAGNOSES = {
  'service.credentials': ['{message}', 'Give the destination credentials that the service accepts.'],
  'service.denied': ['{message}', "Let the destination's credentials write there, as its access steps say."],
  'service.not_found': ['{message}', "Create it, or correct the destination's settings."],
  'service.misconfigured': ['{message}', "Correct the destination's settings, or the service's."],
  'service.throttled': ['{message}', "Raise the service's quota, or give the endpoint a rate limit."],
  'service.unavailable': ['{message}', 'Check that the service is up and has room.'],
  'service.too_large': [
    '{message}',
    "Raise the service's limit if it can be raised, then retry. A transform can make later events smaller.",
  ],
  'service.refused': ['{message}', 'Correct what the service objects to, then retry.'],
  'blocked.needs_tls': [
    'A connection without TLS is not allowed to this address, so nothing was sent.',
    'Turn TLS on for the destination, then retry.',
  ],
  'blocked.own_cluster': [
    "The destination is the sender's own Kafka cluster, so nothing was sent.",
    'Use a cluster of your own.',
  ],
  'blocked.role_not_allowed': [
    'The sender does not assume roles, so nothing was sent.',
    'Give the destination an access key in place of the role.',
  ],
} satisfies Record<string, [summary: string, advice: string]>;
