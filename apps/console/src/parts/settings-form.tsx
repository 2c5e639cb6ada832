import { Button, Group, Text } from '@mantine/core';
import { useState, type ReactNode } from 'react';
import type { Change } from '../api/queries.js';
import { useSession } from '../session/session.js';
import { Form } from './form.js';
import { Failure } from './notice.js';
import { Card } from './page.js';

/** A card of fields that are saved together. */
export function SettingsForm(props: { change: Change; values: object; children: ReactNode }): ReactNode {
  const { change, values, children } = props;
  const { mayChange } = useSession();
  const [saved, setSaved] = useState<object>();
  return (
    <Card>
      <Form onSubmit={() => change.mutate(undefined, { onSuccess: () => setSaved(values) })}>
        {children}
        <Failure error={change.error} besides={Object.keys(values)} />
        {mayChange && (
          <Group>
            <Button type="submit" aria-disabled={change.isPending}>
              {change.isPending ? 'Saving…' : 'Save'}
            </Button>
            <Text role="status" c="var(--good)">
              {saved === values && 'Saved'}
            </Text>
          </Group>
        )}
      </Form>
    </Card>
  );
}
