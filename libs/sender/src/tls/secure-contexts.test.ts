import { setImmediate as nextTurn } from 'node:timers/promises';
import { rootCertificates } from 'node:tls';
import { afterEach, describe, expect, it } from '@jest/globals';
import { selfSignedCertificate } from '../../test/certificate.js';
import { cleanUp, fileWith } from '../../test/fixtures.js';
import { Authorities } from './authorities.js';
import { SecureContexts } from './secure-contexts.js';

afterEach(cleanUp);

const { cert, key } = await selfSignedCertificate('acme');

describe('secure contexts', () => {
  it('are kept by content, until too many others have been made', async () => {
    const contexts = new SecureContexts(new Authorities(undefined));
    const tls = { cert, key };
    const first = await contexts.contextFor(tls);
    expect(await contexts.contextFor({ key, cert })).toBe(first);

    const padding = ' '.repeat(1_000_000);
    for (let n = 0; n < 30; n++) await contexts.contextFor({ ca: `${n}${padding}${cert}` });

    expect(await contexts.contextFor(tls)).not.toBe(first);
  });

  it('for 1,000 endpoints take little memory, and leave turns to other work', async () => {
    const contexts = new SecureContexts(new Authorities(fileWith([...rootCertificates, cert].join('\n'))));
    const memoryBefore = process.memoryUsage.rss();
    const made = new Set<unknown>();
    let mostInOneTurn = 0;

    for (let n = 0; n < 1000; n++) {
      void contexts.contextFor({ cert: `${n}\n${cert}`, key }).then((context) => made.add(context));
    }
    while (made.size < 1000) {
      const before = made.size;
      await nextTurn();
      mostInOneTurn = Math.max(mostInOneTurn, made.size - before);
    }

    expect(mostInOneTurn).toBeLessThan(200);
    expect(process.memoryUsage.rss() - memoryBefore).toBeLessThan(300_000_000);
  });
});
