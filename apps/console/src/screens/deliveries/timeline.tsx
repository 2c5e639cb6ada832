import type { Schemas } from '@hookline/sdk';
import { Button, UnstyledButton } from '@mantine/core';
import { useState, type ReactNode } from 'react';
import { AttemptStatus, DELIVERY_STATUSES, nextAttemptOf } from '../../parts/status.js';
import { Detail } from '../../parts/text-link.js';
import { DueTime, ExactTime } from '../../parts/time.js';
import { addressOf, count, duration } from '../../text/format.js';

type Attempt = Schemas['Attempt'];
type Delivery = Schemas['Delivery'] & { attempts: Attempt[] };

interface Props {
  delivery: Delivery;
  shown?: Attempt;
  /** Attempts are numbered from 1. */
  onShow: (number: number) => void;
}

/** Probes of an endpoint that is down can give one delivery hundreds of attempts. */
const LATEST_SHOWN = 12;

const GIVEN_UP = {
  exhausted: 'Given up after the last retry',
  refused: 'Given up, since the answer was a refusal',
  disabled: 'Given up, since the endpoint was disabled',
  transform: 'Given up, since a script failed',
  expired: 'Given up, since it was not fetched in time',
};

const CANCELLED = {
  discarded: 'Given up, and then discarded',
  webhook_deleted: 'Cancelled, since the endpoint was deleted',
  internal: 'Cancelled, since its type was made internal',
  event_cancelled: 'The event was cancelled before its time',
  transform: "Cancelled by the endpoint's script",
  test_failed: 'The test failed, and a test is not retried',
};

export function Timeline({ delivery, shown, onShow }: Props): ReactNode {
  const { attempts, status } = delivery;
  const [isWhole, setIsWhole] = useState(false);
  const hidden = isWhole ? 0 : Math.max(attempts.length - LATEST_SHOWN, 0);
  return (
    <ol className="timeline">
      {hidden > 0 && (
        <li data-tone="quiet">
          <Button variant="default" size="compact-xs" onClick={() => setIsWhole(true)}>
            Show {count(hidden)} earlier
          </Button>
        </li>
      )}
      {attempts.slice(hidden).map((attempt, index) => (
        <li key={attempt.attempted_at} data-tone={attempt.diagnosis ? 'bad' : 'good'}>
          <UnstyledButton aria-current={attempt === shown} onClick={() => onShow(hidden + index + 1)}>
            <b>Attempt {hidden + index + 1}</b> <AttemptStatus of={attempt} />{' '}
            <span className="muted">{duration(attempt.duration_ms)}</span>
            <Detail>
              <ExactTime of={attempt.attempted_at} />
            </Detail>
            {attempt.url !== delivery.url && <Detail>to {addressOf(attempt.url)}</Detail>}
          </UnstyledButton>
        </li>
      ))}
      {status !== 'delivered' && (
        <li data-tone={DELIVERY_STATUSES[status].tone} data-is-outlook>
          <Outlook delivery={delivery} />
        </li>
      )}
    </ol>
  );
}

function Outlook({ delivery }: { delivery: Delivery }): ReactNode {
  const { dead_reason, dead_lettered_at, cancel_reason, hold } = delivery;
  if (cancel_reason) return <b>{CANCELLED[cancel_reason]}</b>;
  if (dead_reason && dead_lettered_at) {
    return (
      <div>
        <b>{GIVEN_UP[dead_reason]}</b>
        <Detail>
          <ExactTime of={dead_lettered_at} />
        </Detail>
      </div>
    );
  }
  const nextAttempt = nextAttemptOf(delivery);
  if (!nextAttempt) return <div>{hold?.summary}</div>;
  return (
    <b>
      Next attempt due <DueTime of={nextAttempt} />
    </b>
  );
}
