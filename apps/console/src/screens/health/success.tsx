import type { Schemas } from '@hookline/sdk';
import type { ReactNode } from 'react';
import type { Tone } from '../../parts/status.js';
import { percent } from '../../text/format.js';

export function toneOfSuccess(rate: number | null): Tone | undefined {
  if (rate === null || rate >= 0.99) return undefined;
  return rate >= 0.75 ? 'warn' : 'bad';
}

/** A rate of success, beside a strip with a bar for each step. */
export function Success({ of: { totals, series } }: { of: Schemas['WebhookHealth'] }): ReactNode {
  return (
    <span className="success" data-tone={toneOfSuccess(totals.success_rate)}>
      <span className="strip" aria-hidden>
        {series.map(({ at, delivered, failed }) => {
          const attempts = delivered + failed;
          return (
            <i
              key={at}
              data-tone={attempts > 0 ? (toneOfSuccess(delivered / attempts) ?? 'good') : undefined}
            />
          );
        })}
      </span>
      <span>{percent(totals.success_rate)}</span>
    </span>
  );
}
