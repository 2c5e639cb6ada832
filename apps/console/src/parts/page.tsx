import { Group, Paper, Stack, Text, Title } from '@mantine/core';
import { ChevronLeft } from 'lucide-react';
import type { ReactNode } from 'react';
import { useBranding } from '../look/branding.js';
import { TextLink } from './text-link.js';

interface Heading {
  title: string;
  about?: ReactNode;
  actions?: ReactNode;
  children: ReactNode;
}

interface PageProps extends Heading {
  isNarrow?: boolean;
  badge?: ReactNode;
  back?: { to: string; label: string };
}

export function Page({ title, about, actions, badge, back, isNarrow, children }: PageProps): ReactNode {
  const { name } = useBranding();
  return (
    <Stack maw={isNarrow ? '48rem' : undefined} mx="auto">
      <title>{`${title} · ${name}`}</title>
      <div>
        {back && (
          <TextLink to={back.to} className="back-link">
            <ChevronLeft size={15} /> {back.label}
          </TextLink>
        )}
        <Group justify="space-between" align="flex-start">
          <Stack gap={2} flex="1 1 18rem">
            <Group gap="xs">
              <Title order={1}>{title}</Title>
              {badge}
            </Group>
            {about && <Text c="dimmed">{about}</Text>}
          </Stack>
          {actions && <Group gap="xs">{actions}</Group>}
        </Group>
      </div>
      {children}
    </Stack>
  );
}

export function Section({ title, about, actions, children }: Heading): ReactNode {
  return (
    <Stack component="section" aria-label={title} gap="xs" mt="xs">
      <Group justify="space-between" align="flex-end" gap="xs">
        <div>
          <Title order={2}>{title}</Title>
          {about && <Text c="dimmed">{about}</Text>}
        </div>
        {actions && <Group gap="xs">{actions}</Group>}
      </Group>
      {children}
    </Stack>
  );
}

export function Card({ children }: { children: ReactNode }): ReactNode {
  return (
    <Paper p="md">
      <Stack>{children}</Stack>
    </Paper>
  );
}
