/** How a webhook can be left without an OAuth token. Each message names the token server's part in it. */
export const OAUTH_DIAGNOSES = {
  'oauth.credentials': [
    "The token server did not accept the endpoint's OAuth credentials.",
    'Check the client id and the client secret, and that the secret has not expired.',
  ],
  'oauth.rejected': [
    '{message}',
    'Check the token URL, the scope and the audience, and that the client may use the client credentials grant.',
  ],
  'oauth.unavailable': ['{message}', 'Check that the token server is up, and is not limiting this client.'],
  'oauth.unreachable': [
    '{message}',
    "Check the token URL's host, port and certificate, and that the token server's firewall lets the request in.",
  ],
  'oauth.bad_response': [
    '{message}',
    "Check that the token URL is the server's token endpoint, and that it gives bearer tokens.",
  ],
  'oauth.token_revoked': [
    'The receiver stopped accepting a token that had only just been replaced.',
    'The next attempt gets a new token. If this lasts, check how long the token server lets its tokens live.',
  ],
  'blocked.token_url': [
    'The token URL leads to an address that is not allowed, so nothing was sent.',
    'Use an https:// token URL that can be reached from the internet, or ask whoever runs this service to allow that network.',
  ],
} satisfies Record<string, [summary: string, advice: string]>;
