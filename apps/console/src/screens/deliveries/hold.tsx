import type { Schemas } from '@hookline/sdk';
import { Button } from '@mantine/core';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { ChangeButton } from '../../parts/action.js';
import { to } from '../../parts/links.js';
import { Notice } from '../../parts/notice.js';
import { useSession } from '../../session/session.js';
import { changeEndpoint } from '../endpoints/condition.js';

type Delivery = Schemas['Delivery'];

/** The holds that end without anyone's help. */
const IN_TURN: Schemas['Hold']['reason'][] = ['queue', 'rate_limit', 'tenant_rate_limit', 'fetch', 'ack'];

interface Props {
  delivery: Delivery;
  /** How many attempts it had when a retry was last asked for on this screen. */
  attemptsAtRetry?: number;
}

/** What holds a delivery and what would free it, and what came of asking for a retry. */
export function Hold({ delivery, attemptsAtRetry }: Props): ReactNode {
  const { hold, status, attempt_count } = delivery;
  const isSent = attemptsAtRetry !== undefined && attempt_count > attemptsAtRetry;
  const isAwaited = attemptsAtRetry !== undefined && !isSent;
  const isInTurn = hold !== null && IN_TURN.includes(hold.reason);
  const asked = isInTurn ? 'The retry is queued.' : 'It cannot be sent yet.';
  return (
    <>
      {isSent && (
        <Notice
          tone={status === 'delivered' ? 'good' : 'warn'}
          title={`It was sent, and ${status === 'delivered' ? 'delivered' : 'failed'}.`}
          isNews
        />
      )}
      {hold && (
        <Notice
          // A new notice, so that a screen reader says it.
          key={String(isAwaited)}
          tone={isInTurn || hold.reason === 'schedule' ? 'info' : 'warn'}
          title={isAwaited ? `${asked} ${hold.summary}` : hold.summary}
          action={<Remedy delivery={delivery} />}
          isNews={isAwaited}
        >
          {hold.advice}
        </Notice>
      )}
    </>
  );
}

function Remedy({ delivery: { hold, webhook_id } }: Pick<Props, 'delivery'>): ReactNode {
  const { mayChange } = useSession();
  if (hold?.reason === 'pause') {
    return <ChangeButton label="Resume" call={() => changeEndpoint(webhook_id, { paused: false })} />;
  }
  if (hold?.reason === 'verification' && mayChange) {
    return (
      <Button component={Link} to={to.endpoint(webhook_id)} variant="default">
        Verify the endpoint
      </Button>
    );
  }
  return (
    hold?.event_id && (
      <Button component={Link} to={to.delivery({ webhook_id, event_id: hold.event_id })} variant="default">
        Open the first in line
      </Button>
    )
  );
}
