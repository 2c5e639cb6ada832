import type { Schemas } from '@hookline/sdk';
import type { ReactNode } from 'react';
import { Code } from '../../parts/code.js';
import { Hidden } from '../../parts/hidden.js';
import { useSession } from '../../session/session.js';

export function headOf(firstLine: string, headers: { name: string; value: string }[]): string {
  return [firstLine, ...headers.map(({ name, value }) => `${name}: ${value}`)].join('\n');
}

export function Response({ of: attempt }: { of: Schemas['Attempt'] }): ReactNode {
  const { response_status: status, response_headers: headers, response_excerpt: body, error } = attempt;
  const { seesPayloads } = useSession();
  // A destination has no status, whether it took the event or not.
  if (status === null) {
    return error && <Code title={attempt.failure ? 'There was no answer' : 'Error'} text={error} />;
  }
  if (!seesPayloads) {
    return (
      <>
        <Code title="Response status" text={`HTTP ${status}`} />
        <Hidden what="The rest of the response" />
      </>
    );
  }
  return (
    <>
      <Code
        title={headers ? 'Response headers' : 'Response status. Headers are kept for failures and tests'}
        text={headOf(`HTTP ${status}`, headers ?? [])}
      />
      {body && (
        <Code
          title={attempt.response_truncated ? 'Response body, the start only' : 'Response body'}
          text={body}
          mayBeJson
        />
      )}
    </>
  );
}
