import { Tabs, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import manual from '../../../../../docs/receiving.md?raw';
import { Code } from '../../parts/code.js';
import { snippetUnder } from '../../text/markdown-snippet.js';
import type { TargetKind } from '../destinations/target.js';
import type { Signature } from './signature-field.js';

const LANGUAGES = ['Node.js', 'Python', 'Go'];

/** Their headings in the manual, where tests run them against real requests. */
function headingOf(language: string, signature: Signature): string {
  return signature === 'ed25519' ? `Ed25519 in ${language}` : language;
}

export function Snippets({ signature, kind }: { signature: Signature; kind: TargetKind }): ReactNode {
  return (
    <Tabs defaultValue="Node.js" keepMounted={false}>
      <Tabs.List mb="xs">
        {LANGUAGES.map((language) => (
          <Tabs.Tab key={language} value={language}>
            {language}
          </Tabs.Tab>
        ))}
      </Tabs.List>
      {LANGUAGES.map((language) => (
        <Tabs.Panel key={language} value={language}>
          <Code
            title={`Verifying in ${language}`}
            text={snippetUnder(manual, headingOf(language, signature)).trimEnd()}
          />
        </Tabs.Panel>
      ))}
      <Text c="dimmed" mt="xs">
        Pass the body as it arrived, before any JSON parsing.{' '}
        {kind === 'url'
          ? signature === 'hmac' && 'Any Standard Webhooks library works too.'
          : "Pass the message's attributes as the headers, and raise the 300 seconds to the longest that a message may wait."}
      </Text>
    </Tabs>
  );
}
