// What a person sees when signing in fails. It needs no script, no key and no database.
import { hash } from 'node:crypto';
import type { FastifyReply } from 'fastify';

const SEE_LOG = 'If it happens again, whoever runs Hookline will find the cause in its log.';

const PAGES = {
  wrong_state: {
    status: 400,
    title: 'This sign-in was not started here',
    advice:
      'It was started in another browser, has been used already, or took over 10 minutes. Your browser must also accept cookies.',
  },
  provider_refused: { status: 403, title: 'Your identity provider rejected the sign-in', advice: SEE_LOG },
  expired_token: {
    status: 403,
    title: "Your identity provider's token has expired",
    advice: "If it happens again, the provider's clock or Hookline's is probably wrong.",
  },
  invalid_token: {
    status: 403,
    title: "Your identity provider's token is not valid here",
    advice: `It was not issued for this sign-in by the provider that Hookline trusts. ${SEE_LOG}`,
  },
  no_role: {
    status: 403,
    title: 'Your account has no access',
    advice: 'None of its groups has a role in Hookline. Ask whoever runs Hookline to add you to one.',
  },
  provider_unavailable: {
    status: 503,
    title: 'Your identity provider cannot be reached',
    advice: `Try again in a moment, or sign in with an API key. ${SEE_LOG}`,
  },
  own_fault: {
    status: 503,
    title: 'Hookline could not sign you in',
    advice: `Try again in a moment. ${SEE_LOG}`,
  },
};

/** Its message is for the log, and is never shown. */
export class SignInRefusal extends Error {
  constructor(
    readonly kind: keyof typeof PAGES,
    cause: string,
    readonly user?: string,
  ) {
    super(cause);
  }

  get status(): number {
    return PAGES[this.kind].status;
  }
}

const STYLE =
  ':root{color-scheme:light dark;font:16px/1.5 system-ui,sans-serif}main{max-width:32rem;margin:15vh auto;padding:1rem;overflow-wrap:anywhere}h1{font-size:1.4rem}a{margin-right:1.5rem}';
const POLICY = `default-src 'none'; style-src 'sha256-${hash('sha256', STYLE, 'base64')}'; frame-ancestors 'none'`;

export function escapeHtml(text: string): string {
  return text.replace(/[&<>"']/g, (sign) => `&#${sign.charCodeAt(0)};`);
}

export function sendRefusalPage(
  reply: FastifyReply,
  { kind, status, user }: SignInRefusal,
  links: { signIn: string; console: string },
): void {
  const { title, advice } = PAGES[kind];
  const [query, label] = user ? ['?account=other', 'Use another account'] : ['', 'Try again'];
  void reply
    .status(status)
    .type('text/html; charset=utf-8')
    .header('Content-Security-Policy', POLICY)
    .send(
      `<!doctype html>
<html lang="en">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${title}</title>
<style>${STYLE}</style>
<main>
<h1>${title}</h1>
${user ? `<p>You signed in as ${escapeHtml(user)}.</p>` : ''}
<p>${advice}</p>
<p><a href="${escapeHtml(links.signIn + query)}">${label}</a> <a href="${escapeHtml(links.console)}">Back to the console</a></p>
</main>
</html>`,
    );
}
