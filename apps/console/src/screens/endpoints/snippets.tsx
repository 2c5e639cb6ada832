import { Tabs, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import manual from '../../../../../docs/receiving.md?raw';
import { Code } from '../../parts/code.js';
import { snippetUnder } from '../../text/markdown-snippet.js';

/** By their headings in the manual, where tests run them against real requests. */
const SNIPPETS = Object.entries({ 'Node.js': 'Plain HMAC', Python: 'Python', Go: 'Go' });

export function Snippets(): ReactNode {
  return (
    <Tabs defaultValue="Node.js" keepMounted={false}>
      <Tabs.List mb="xs">
        {SNIPPETS.map(([language]) => (
          <Tabs.Tab key={language} value={language}>
            {language}
          </Tabs.Tab>
        ))}
      </Tabs.List>
      {SNIPPETS.map(([language, heading]) => (
        <Tabs.Panel key={language} value={language}>
          <Code title={`Verifying in ${language}`} text={snippetUnder(manual, heading).trimEnd()} />
        </Tabs.Panel>
      ))}
      <Text c="dimmed" mt="xs">
        Pass the body as it arrived, before any JSON parsing. Any Standard Webhooks library works too.
      </Text>
    </Tabs>
  );
}
