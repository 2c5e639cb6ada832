import { Button, Group, Text } from '@mantine/core';
import { type ReactNode } from 'react';
import type { FieldNames } from '../api/problems.js';
import { useSession } from '../session/session.js';
import { Form } from './form.js';
import { Failure } from './notice.js';
import { Card } from './page.js';
import type { Edit } from './use-edit.js';

/** A card of fields that are saved together. */
export function SettingsForm(props: {
  edit: Pick<Edit<object>, 'save' | 'isSaved'>;
  names?: FieldNames;
  /** Beside the Save button. */
  action?: ReactNode;
  children: ReactNode;
}): ReactNode {
  const { save, isSaved } = props.edit;
  const { mayChange } = useSession();
  return (
    <Card>
      <Form onSubmit={() => mayChange && save.mutate()}>
        {props.children}
        <Failure error={save.error} names={props.names} />
        {mayChange && (
          <Group>
            <Button type="submit" aria-disabled={save.isPending}>
              {save.isPending ? 'Saving…' : 'Save'}
            </Button>
            {props.action}
            <Text role="status" c="var(--good)">
              {isSaved && 'Saved'}
            </Text>
          </Group>
        )}
      </Form>
    </Card>
  );
}
