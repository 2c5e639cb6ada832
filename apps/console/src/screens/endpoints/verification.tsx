import { Button, Group, Stack, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { api } from '../../api/client.js';
import { useChange } from '../../api/queries.js';
import { ConfirmButton } from '../../parts/action.js';
import { Diagnosis, Failure, Notice } from '../../parts/notice.js';
import { useSession } from '../../session/session.js';
import type { OfEndpoint } from './with-endpoint.js';

/** Says that a URL has not passed the ownership challenge, and sends it another. */
export function Verification({ webhook: { id, url, verified, etag } }: OfEndpoint): ReactNode {
  const { isOperator, mayChange } = useSession();
  const path = { id };
  const verify = useChange(async () => {
    const { data } = await api().post('/api/webhooks/{id}/verify', { path, body: {} });
    return { ...data, url };
  });
  const result = verify.data?.url === url ? verify.data : undefined;
  if (verified) return result?.verified && <Notice tone="good" title="The URL is verified." isNews />;
  return (
    <Stack gap="xs">
      <Notice tone="warn" title="This URL is not verified, so nothing is sent to it yet">
        <Text>
          To show that it is yours, your server must check the signature of a challenge, then respond with 2xx
          and copy the request&apos;s <code>webhook-challenge</code> header to{' '}
          <code>webhook-challenge-response</code>.
        </Text>
        {mayChange && (
          <Group gap="xs" mt="xs">
            <Button aria-disabled={verify.isPending} onClick={() => verify.mutate()}>
              {verify.isPending ? 'Verifying…' : 'Verify'}
            </Button>
            {isOperator && (
              <ConfirmButton
                label="Skip the challenge"
                question="Mark this URL as verified?"
                consequence={`Events go to ${url} with no proof that it belongs to this customer.`}
                call={() =>
                  api().post('/api/webhooks/{id}/verify', { path, body: { force: true }, ifMatch: etag })
                }
              />
            )}
          </Group>
        )}
      </Notice>
      <Failure error={verify.error} />
      <div aria-live="polite">{result && <Diagnosis of={result.diagnosis} />}</div>
    </Stack>
  );
}
