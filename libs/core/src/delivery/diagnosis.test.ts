import { describe, expect, it } from '@jest/globals';
import { classifyAnswer } from './send-result.js';
import { diagnose, withoutQuotes } from './diagnosis.js';
import { FAILURE_DIAGNOSES } from './failure-diagnoses.js';
import type { FailureCode } from './failure.js';

describe('diagnose', () => {
  it('finds nothing wrong with a success, or with a delivery that has not been tried', () => {
    expect(diagnose({ responseStatus: 204, error: null })).toBeNull();
    expect(diagnose({ responseStatus: null, error: null })).toBeNull();
  });

  it('names every other status, and says of retries only what is true', () => {
    for (let status = 300; status < 1000; status++) {
      const { summary, advice } = diagnose({ responseStatus: status, error: null })!;
      const answer = {
        status,
        failure: null,
        retryAfter: null,
        excerpt: null,
        truncated: false,
      };
      expect(summary).toContain(`answered ${status}: `);
      expect(advice).not.toContain(
        ['refused', 'gone'].includes(classifyAnswer(answer, 0).kind) ? 'is retried' : 'is final',
      );
    }
  });

  it('puts a disabling before the last answer', () => {
    expect(diagnose({ responseStatus: 500, error: null, deadReason: 'disabled' })?.summary).toContain(
      'was disabled',
    );
  });

  it.each([
    ['The attempt timed out after 300 ms while connecting.', 'No connection could be made within 300 ms.'],
    [
      'The attempt timed out after 300 ms while connecting to the proxy.',
      "The sender's proxy is not working, so nothing was sent.",
    ],
    [
      'The attempt timed out after 300 ms while waiting for an answer.',
      'The receiver did not answer within 300 ms.',
    ],
    ['The proxy has a self-signed certificate.', "The sender's proxy is not working, so nothing was sent."],
    ['a.test requires a valid client certificate.', 'a.test requires a valid client certificate.'],
    ['The DNS lookup of $1.test failed (ESERVFAIL).', 'The DNS lookup of $1.test failed.'],
    ['Something new.', 'Something new.'],
  ])('explains "%s"', (error, summary) => {
    expect(diagnose({ responseStatus: null, error })?.summary).toBe(summary);
  });
});

describe('a diagnosis without quotes', () => {
  const failureDetails = {
    host: 'a.test',
    address: '10.0.0.1',
    date: '1 May',
    timeout: '1 s',
    events: '2',
    problem: 'key is bad',
  };
  const of = (code: string) =>
    diagnose({ responseStatus: null, error: 'QUOTED', failureCode: code as FailureCode, failureDetails })!;

  it('loses the message of every code, known or not, and keeps every other summary and all advice', () => {
    for (const full of [...Object.keys(FAILURE_DIAGNOSES), 'from.a_later_version'].map(of)) {
      const summary = full.summary.includes('QUOTED')
        ? expect.stringMatching(/^[^Q]*hidden[^Q]*$/)
        : full.summary;
      expect(withoutQuotes(full)).toEqual({ summary, advice: full.advice });
    }
  });
});
