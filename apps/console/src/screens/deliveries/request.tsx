import type { Schemas } from '@hookline/sdk';
import { Text } from '@mantine/core';
import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { api } from '../../api/client.js';
import { useRead } from '../../api/queries.js';
import { Code } from '../../parts/code.js';
import { Dialog, type Closable } from '../../parts/form.js';
import { Loaded } from '../../parts/loaded.js';
import { curlCommand } from '../../text/curl.js';
import { headOf } from './response.js';

export interface DeliveryPath {
  id: string;
  eventId: string;
}

interface RequestProps {
  path: DeliveryPath;
  attemptedAt: string;
  /** A queue or a bucket gets attributes in place of headers. */
  isHttp: boolean;
  isBatched: boolean;
}

export function Request({ path, attemptedAt, isHttp, isBatched }: RequestProps): ReactNode {
  const query = useRead('/api/webhooks/{id}/deliveries/{eventId}/request', {
    path,
    query: { attempted_at: attemptedAt },
  });
  const title = isHttp ? 'Request headers' : 'Attributes';
  const caveat = isBatched
    ? 'as far as they are kept for a batch'
    : 'without those that the endpoint has changed since';
  return (
    <Loaded query={query}>
      {({ data: { method, url, headers, exact } }) => (
        <Code
          title={exact ? title : `${title}, ${caveat}`}
          text={headOf(isHttp ? `${method} ${url}` : '', headers).trimStart()}
        />
      )}
    </Loaded>
  );
}

export function CurlDialog({ path, onClose }: Closable & { path: DeliveryPath }): ReactNode {
  const signed = useQuery({
    queryKey: ['sign', path],
    queryFn: async () => (await api().post('/api/webhooks/{id}/deliveries/{eventId}/sign', { path })).data,
    // A signature is good for minutes, so each opening gets its own.
    gcTime: 0,
  });
  return (
    <Dialog title="Copy as curl" onClose={onClose}>
      <Loaded query={signed}>{(request) => <Curl request={request} />}</Loaded>
    </Dialog>
  );
}

function Curl({ request }: { request: Schemas['SentRequest'] }): ReactNode {
  const masked = request.headers.filter(({ masked }) => masked).map(({ name }) => name);
  return (
    <>
      <Code title="Command" text={curlCommand(request)} />
      <Text c="dimmed">
        It was signed just now, so a server that checks the time accepts it for five minutes.
        {masked.length > 0 &&
          ` Fill in ${masked.join(', ')}, since credentials and custom headers are never shown.`}
      </Text>
    </>
  );
}
