import { randomBytes } from 'node:crypto';
import { Controller, Delete, Get, HttpCode, Res } from '@nestjs/common';
import { ApiExcludeController } from '@nestjs/swagger';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { Settings, type OidcSettings } from '#core';
import { Log, Metrics, reasonOf } from '#runtime';
import { networkOf } from '../access/guess-limit.js';
import { RefusalLog } from '../access/refusal-log.js';
import { Problem } from '../http/problem.js';
import { Provider } from './provider.js';
import { SignInRefusal, sendRefusalPage } from './refusal-page.js';
import { SignInCookies } from './sign-in-cookies.js';
import { SignIns } from './sign-ins.js';

export const SIGN_IN_PATH = 'api/sign-in';
/** It must fit in a cookie. */
const LONGEST_SCREEN = 1000;

interface Setup {
  oidc: OidcSettings;
  provider: Provider;
}

/** The steps of a staff sign-in. Only a browser takes them, so they are not in the OpenAPI document. */
@Controller(SIGN_IN_PATH)
@ApiExcludeController()
export class SignInController {
  private readonly setup: Setup | undefined;
  private readonly refusals: RefusalLog;

  constructor(
    { access: { oidc } }: Settings,
    private readonly cookies: SignInCookies,
    private readonly signIns: SignIns,
    private readonly metrics: Metrics,
    log: Log,
  ) {
    this.setup = oidc && { oidc, provider: new Provider(oidc) };
    this.refusals = new RefusalLog(log, {
      one: 'refused a sign-in',
      rest: 'refused more sign-ins in the last minute',
    });
  }

  @Get()
  start(@Res() reply: FastifyReply): Promise<void> {
    return this.step(reply, async ({ provider }, urls, query) => {
      const checks = { state: randomText(), nonce: randomText(), verifier: randomText() };
      const url = await provider.authorizationUrl(urls.callback, checks, query.has('account'));
      this.cookies.keepPending(reply, { ...checks, screen: screenWithin(urls.console, query.get('screen')) });
      return url;
    });
  }

  @Get('callback')
  finish(@Res() reply: FastifyReply): Promise<void> {
    return this.step(reply, async ({ provider, oidc }, urls, query) => {
      const pending = this.cookies.takePending(reply, query.get('state') ?? '');
      if (!pending) {
        throw new SignInRefusal('wrong_state', `no cookie for this state came to ${urls.callback}`);
      }
      const person = await provider.personFor(new URL(`${urls.callback}?${query.toString()}`), pending);
      const token = await this.signIns.begin(reply, person, oidc);
      this.metrics.signIns.inc({ result: 'accepted' });
      return `${urls.console}${pending.screen}#token=${token}`;
    });
  }

  /** Another site can send a DELETE only if CORS allows it. Hookline does not, but a proxy might. */
  @Delete()
  @HttpCode(204)
  async signOut(@Res({ passthrough: true }) reply: FastifyReply): Promise<void> {
    this.requireSetup();
    if ((reply.request.headers['sec-fetch-site'] ?? 'same-origin') !== 'same-origin') {
      throw new Problem(403, 'only the console can sign out');
    }
    await this.signIns.end(reply);
  }

  /** Sends the browser to the address that `work` gives, or shows why not. */
  private async step(
    reply: FastifyReply,
    work: (setup: Setup, urls: Urls, query: URLSearchParams) => Promise<string>,
  ): Promise<void> {
    const setup = this.requireSetup();
    const { request } = reply;
    const urls = urlsUnder(this.cookies.baseOf(request));
    void reply.header('Cache-Control', 'no-store').header('Referrer-Policy', 'no-referrer');
    try {
      void reply.redirect(await work(setup, urls, queryOf(request)), 303);
    } catch (error) {
      const refusal =
        error instanceof SignInRefusal ? error : new SignInRefusal('own_fault', reasonOf(error));
      const { kind: reason, message: cause, user, status } = refusal;
      this.metrics.signIns.inc({ result: status >= 500 ? 'failed' : 'refused' });
      this.refusals.add({ address: networkOf(request.ip), reason }, { cause, user });
      sendRefusalPage(reply, refusal, urls);
    }
  }

  private requireSetup(): Setup {
    if (!this.setup) throw new Problem(404, 'single sign-on is not set up');
    return this.setup;
  }
}

type Urls = Record<'signIn' | 'callback' | 'console', string>;

function urlsUnder(base: string): Urls {
  const signIn = `${base}/${SIGN_IN_PATH}`;
  return { signIn, callback: `${signIn}/callback`, console: `${base}/console/` };
}

const randomText = (): string => randomBytes(32).toString('base64url');

const queryOf = ({ url }: FastifyRequest): URLSearchParams => new URLSearchParams(/\?.*/s.exec(url)?.[0]);

/** The path and query of a screen, from the console's root. Whatever leads out of the console gives the root. */
function screenWithin(consoleUrl: string, asked: string | null): string {
  const root = new URL(consoleUrl).href;
  if (asked === null || !URL.canParse(asked, root)) return '';
  const [url = ''] = new URL(asked, root).href.split('#');
  return url.startsWith(root) && url.length <= LONGEST_SCREEN ? url.slice(root.length) : '';
}
