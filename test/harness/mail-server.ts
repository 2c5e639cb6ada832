import { once } from 'node:events';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { expect } from '@jest/globals';
import { SMTPServer } from 'smtp-server';
import { onCleanup } from './cleanup.js';
import { eventually } from './eventually.js';

export interface Email {
  to: string;
  subject: string;
  text: string;
}

export interface MailServer {
  url: string;
  /** Waits until this address has at least `count`. */
  received(to: string, count: number): Promise<Email[]>;
}

/** An SMTP server on loopback. It refuses addresses that start with `unknown`. */
export async function startMailServer(): Promise<MailServer> {
  const emails: Email[] = [];
  const server = new SMTPServer({
    disabledCommands: ['AUTH', 'STARTTLS'],
    disableReverseLookup: true,
    closeTimeout: 100,
    onRcptTo: ({ address }, _session, done) =>
      done(address.startsWith('unknown') ? new Error('No such mailbox') : undefined),
    onData(stream, { envelope }, done) {
      void text(stream).then((message) => {
        const subject = /^Subject: (.*)$/m.exec(message)![1]!;
        emails.push({ to: envelope.rcptTo[0]!.address, subject, text: message.replaceAll('=\r\n', '') });
        done();
      });
    },
  });
  // A process that is killed resets its connection.
  server.on('error', () => undefined);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onCleanup(() => new Promise<void>((resolve) => server.close(resolve)));
  return {
    url: `smtp://127.0.0.1:${(server.server.address() as AddressInfo).port}`,
    received: (to, count) =>
      eventually(() => {
        const theirs = emails.filter((email) => email.to === to);
        expect(theirs.length).toBeGreaterThanOrEqual(count);
        return theirs;
      }),
  };
}
