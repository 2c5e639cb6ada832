import { Accordion, Button, Group, Paper, Text } from '@mantine/core';
import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { HOOKLINE_URL } from '../../api/client.js';
import { useFilters } from '../../parts/filters.js';
import { Loaded } from '../../parts/loaded.js';
import { Page, Section } from '../../parts/page.js';
import { Status, type Tone } from '../../parts/status.js';
import { CallDetail } from './call-detail.js';
import { callsIn, type Call, type OpenApi } from './document.js';

const DOCUMENT_URL = `${HOOKLINE_URL}/api/openapi.json`;
const TONES: Partial<Record<string, Tone>> = { GET: 'info', POST: 'good', DELETE: 'bad' };

async function readDocument(): Promise<OpenApi> {
  const answer = await fetch(DOCUMENT_URL);
  if (!answer.ok) throw new Error(`The API answered ${answer.status}.`);
  return (await answer.json()) as OpenApi;
}

export default function Reference(): ReactNode {
  const query = useQuery({ queryKey: ['openapi'], queryFn: readDocument });
  const { terms, bar, noMatch } = useFilters([{ name: 'call', label: 'Find a call' }]);
  const isWanted = ({ method, path, summary = '' }: Call): boolean =>
    `${method} ${path} ${summary}`.toLowerCase().includes(terms.call?.toLowerCase() ?? '');
  return (
    <Page
      title="API reference"
      about="Send a key as “Authorization: Bearer …”. The API calls an endpoint a webhook, and its errors are RFC 9457 problems."
      actions={
        <Button component="a" href={DOCUMENT_URL} variant="default">
          OpenAPI document
        </Button>
      }
    >
      {bar}
      <Loaded query={query}>
        {(document) => {
          const calls = callsIn(document).filter(isWanted);
          const tags = [...new Set(calls.map(({ tags }) => tags?.[0]))].sort();
          if (calls.length === 0) return noMatch;
          return tags.map((tag) => (
            <Section key={tag} title={tag ?? 'Other'}>
              <Calls document={document} calls={calls.filter(({ tags }) => tags?.[0] === tag)} />
            </Section>
          ));
        }}
      </Loaded>
    </Page>
  );
}

function Calls({ document, calls }: { document: OpenApi; calls: Call[] }): ReactNode {
  return (
    <Paper className="folds">
      <Accordion multiple keepMounted={false}>
        {calls.map((call) => (
          <Accordion.Item key={call.operationId} value={call.operationId}>
            <Accordion.Control>
              <Group gap="xs">
                <Status tone={TONES[call.method] ?? 'warn'}>{call.method}</Status>
                <span className="mono">{call.path}</span>
                <Text c="dimmed">{call.summary}</Text>
              </Group>
            </Accordion.Control>
            <Accordion.Panel>
              <CallDetail document={document} call={call} />
            </Accordion.Panel>
          </Accordion.Item>
        ))}
      </Accordion>
    </Paper>
  );
}
