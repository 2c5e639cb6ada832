import type { ReactNode } from 'react';
import { Notice } from './notice.js';

/** Stands where the role support would see a payload, a response or a secret. */
export function Hidden({ what }: { what: string }): ReactNode {
  return (
    <Notice tone="quiet" title={`${what} is hidden`}>
      Your role does not see payloads, responses or secrets.
    </Notice>
  );
}
