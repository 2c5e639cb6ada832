/** How a webhook's requests prove who sends them, besides the signature. */
export type Auth =
  | { type: 'basic'; username: string; password: string }
  | {
      type: 'oauth2';
      token_url: string;
      client_id: string;
      client_secret: string;
      scope?: string;
      audience?: string;
    };
