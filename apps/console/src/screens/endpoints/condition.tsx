import type { BodyOf, InputOf } from '@hookline/sdk';
import { Group } from '@mantine/core';
import type { ReactNode } from 'react';
import { api } from '../../api/client.js';
import { LIVE_MS, useRead } from '../../api/queries.js';
import { ChangeButton } from '../../parts/action.js';
import { to } from '../../parts/links.js';
import { Notice } from '../../parts/notice.js';
import { TextLink } from '../../parts/text-link.js';
import { Time } from '../../parts/time.js';
import type { OfEndpoint } from './with-endpoint.js';

const DISABLED_BECAUSE = {
  manual: 'This endpoint was disabled by hand',
  gone: 'This endpoint was disabled because it answered 410 Gone',
  failing: 'This endpoint was disabled because it kept failing',
};

export function changeEndpoint(id: string, body: BodyOf<'patch', '/api/webhooks/{id}'>): Promise<unknown> {
  return api().patch('/api/webhooks/{id}', { path: { id }, body });
}

export function PauseButton({ webhook: { id, paused } }: OfEndpoint): ReactNode {
  return (
    <ChangeButton label={paused ? 'Resume' : 'Pause'} call={() => changeEndpoint(id, { paused: !paused })} />
  );
}

/** Says why an endpoint is not receiving, and what to do. */
export function Condition({ webhook, recover }: OfEndpoint & { recover: ReactNode }): ReactNode {
  if (!webhook.active) {
    return (
      <Notice tone="bad" title={DISABLED_BECAUSE[webhook.disabled_reason ?? 'manual']}>
        It gets no events. Once its receiver works, enable it, with or without what it has missed.
        <Group gap="xs" mt="xs">
          {recover}
          <ChangeButton label="Enable" call={() => changeEndpoint(webhook.id, { active: true })} />
        </Group>
      </Notice>
    );
  }
  if (webhook.paused) {
    return (
      <Notice tone="warn" title="This endpoint is paused">
        Its deliveries collect, and none expires. They go out when you resume it.
      </Notice>
    );
  }
  if (webhook.condition === 'unreliable') {
    return (
      <Notice tone="warn" title="This endpoint is unreliable">
        Its attempts keep failing between successes. Each delivery below shows what happened.
      </Notice>
    );
  }
  return webhook.condition === 'failing' && <Failing webhook={webhook} />;
}

function Failing({ webhook: { id, failing_since, breaker } }: OfEndpoint): ReactNode {
  const latest = (status: 'retrying' | 'dead'): InputOf<'get', '/api/deliveries'> => ({
    query: { webhook_id: id, status, limit: 1 },
  });
  const retrying = useRead('/api/deliveries', latest('retrying'), { everyMs: LIVE_MS }).data?.data;
  const isIdle = retrying?.length === 0;
  const dead = useRead('/api/deliveries', latest('dead'), { everyMs: LIVE_MS, enabled: isIdle }).data?.data;
  const failed = isIdle ? dead?.[0] : retrying?.[0];
  return (
    <Notice tone="bad" title={failed?.diagnosis?.summary ?? 'This endpoint is failing'}>
      {failed?.diagnosis?.advice}{' '}
      {failing_since && (
        <>
          The failures began <Time of={failing_since} />.{' '}
        </>
      )}
      {breaker === 'open' && 'New deliveries wait, and one at a time is tried until one succeeds. '}
      {breaker === 'closed' && failed?.status === 'retrying' && 'What failed is being retried. '}
      {failed?.status === 'dead' && (
        <>
          What failed was given up, and stays in the{' '}
          <TextLink to={to.deadLetters({ webhook_id: id })} underline="always">
            dead letters
          </TextLink>{' '}
          until you replay it.{' '}
        </>
      )}
      It shows as active again as soon as an event is delivered. A test does not count.
    </Notice>
  );
}
