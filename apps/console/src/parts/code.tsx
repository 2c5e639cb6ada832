import { Button, Group, Text } from '@mantine/core';
import { useTimeout } from '@mantine/hooks';
import copy from 'copy-to-clipboard';
import { Check, Copy } from 'lucide-react';
import { useMemo, useState, type ReactNode } from 'react';
import { layOutJson } from '../text/json-layout.js';

/** Colouring takes an element for each token, so longer JSON shows as it is. */
const LONGEST_LAID_OUT = 100_000;
/** The browser takes about a second to lay out a megabyte. */
const SHOWN_AT_FIRST = 100_000;
const SMALL_BUTTON = { variant: 'default', size: 'compact-xs' };

interface Props {
  title: string;
  text: string;
  /** Indent it, if it is JSON. Copying always gives the text as it is. */
  mayBeJson?: boolean;
}

export function Code({ title, text, mayBeJson = false }: Props): ReactNode {
  const [isRaw, setIsRaw] = useState(false);
  const [isWhole, setIsWhole] = useState(false);
  const tokens = useMemo(
    () => (mayBeJson && text.length <= LONGEST_LAID_OUT ? layOutJson(text) : undefined),
    [mayBeJson, text],
  );
  const isCut = !isWhole && text.length > SHOWN_AT_FIRST;
  return (
    <div className="code" role="group" aria-label={title}>
      <Group gap={6}>
        <Text size="xs" c="dimmed" flex={1}>
          {title}
          {isCut && ', the start only'}
        </Text>
        {isCut && (
          <Button {...SMALL_BUTTON} onClick={() => setIsWhole(true)}>
            Show all
          </Button>
        )}
        {tokens && (
          <Button {...SMALL_BUTTON} onClick={() => setIsRaw(!isRaw)}>
            {isRaw ? 'Indent' : 'Raw'}
          </Button>
        )}
        <CopyButton text={text} />
      </Group>
      <pre className="mono" tabIndex={0}>
        {tokens && !isRaw
          ? tokens.map(({ text, kind }, index) =>
              kind ? (
                <span key={index} data-token={kind}>
                  {text}
                </span>
              ) : (
                text
              ),
            )
          : text.slice(0, isCut ? SHOWN_AT_FIRST : undefined)}
      </pre>
    </div>
  );
}

function CopyButton({ text }: { text: string }): ReactNode {
  const [label, setLabel] = useState('Copy');
  const reset = useTimeout(() => setLabel('Copy'), 2000);
  const run = async (): Promise<void> => {
    setLabel((await copy(text)) ? 'Copied' : 'Select it to copy');
    reset.start();
  };
  const Icon = label === 'Copied' ? Check : Copy;
  return (
    <Button {...SMALL_BUTTON} leftSection={<Icon size={12} />} aria-live="polite" onClick={() => void run()}>
      {label}
    </Button>
  );
}
