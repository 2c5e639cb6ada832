import { TextInput, type TextInputProps } from '@mantine/core';
import type { ReactNode } from 'react';

export function channelsIn(typed: string): string[] {
  return typed.split(/[\s,]+/).filter(Boolean);
}

export function ChannelsField(props: TextInputProps): ReactNode {
  return (
    <TextInput
      label="Channels"
      description="Optional, with commas between them. The endpoint then gets only events in one of these."
      spellCheck={false}
      {...props}
    />
  );
}
