import type { Schemas } from '@hookline/sdk';
import { Button, Group, Input, Skeleton, Stack, Text } from '@mantine/core';
import { useDebouncedValue } from '@mantine/hooks';
import { keepPreviousData, useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { Code } from '../parts/code.js';
import { Loaded } from '../parts/loaded.js';
import { Notice } from '../parts/notice.js';
import { onDemand } from '../parts/on-demand.js';
import { Status } from '../parts/status.js';
import type { CodeProps } from './code-mirror.js';
import { BLANK_SCRIPT, STARTERS } from './starters.js';

/** A field for JavaScript. Its code is large, so it is fetched when one is first shown. */
const ScriptField = onDemand<CodeProps>(
  'code-mirror',
  () => import('./code-mirror.js'),
  <Skeleton height="12rem" />,
);

const ALL_STARTERS = { Blank: BLANK_SCRIPT, ...STARTERS };

type Preview = Schemas['TransformPreview'];

interface Props extends Omit<CodeProps, 'faultyLine'> {
  description?: ReactNode;
  /** Why it could not be saved. */
  error?: string;
  /** Runs the script, whenever it or `key` has changed. The key names all else that the run depends on. */
  trial: { key: unknown[]; run: (script: string, signal: AbortSignal) => Promise<Preview> };
  /** The controls that choose what it is tried on. */
  children?: ReactNode;
}

/** A script beside what it makes of an event, which follows the typing. */
export function ScriptEditor(props: Props): ReactNode {
  const { label, value, onChange, description, error, trial } = props;
  // With no script, the event goes as it is.
  const [script] = useDebouncedValue(value.trim() ? value : BLANK_SCRIPT, 300);
  const query = useQuery({
    queryKey: ['script trial', script, ...trial.key],
    queryFn: ({ signal }) => trial.run(script, signal),
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
  const isCurrent = script === value && !query.isPlaceholderData;

  return (
    <div className="columns wide">
      <Stack gap="xs" miw={0}>
        <Input.Wrapper label={label} labelElement="div" description={description} error={error}>
          <Stack my={6}>
            <ScriptField {...{ label, value, onChange }} faultyLine={isCurrent ? query.data?.line : null} />
          </Stack>
        </Input.Wrapper>
        <Group gap="xs" role="group" aria-label="Start from">
          <Text c="dimmed">Start from</Text>
          {Object.entries(ALL_STARTERS).map(([name, starter]) => (
            <Button key={name} variant="default" size="xs" onClick={() => onChange(starter)}>
              {name}
            </Button>
          ))}
        </Group>
      </Stack>
      <Stack gap="xs" miw={0}>
        {props.children}
        <Loaded query={query}>{(preview) => <Outcome {...preview} />}</Loaded>
      </Stack>
    </div>
  );
}

function Outcome({ result, input, body, headers, error }: Preview): ReactNode {
  const headerLines = Object.entries(headers).map(([name, value]) => `${name}: ${value}`);
  return (
    <>
      <div role="status">
        {result === 'done' && <Status tone="good">Would be sent</Status>}
        {result === 'cancelled' && (
          <Status tone="quiet">Cancelled by the script, so nothing would be sent</Status>
        )}
        {result === 'failed' && (
          <Notice tone="bad" title="Nothing would be sent">
            {error}
          </Notice>
        )}
      </div>
      {headerLines.length > 0 && <Code title="Headers from the script" text={headerLines.join('\n')} />}
      {body !== null && <Code title="After the script" text={body} mayBeJson />}
      {input && <Code title="Before the script" text={input} mayBeJson />}
    </>
  );
}
