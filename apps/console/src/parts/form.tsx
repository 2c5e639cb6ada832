import { Button, Group, Modal, Stack } from '@mantine/core';
import type { ReactNode } from 'react';
import { Failure } from './notice.js';

export function Form({ onSubmit, children }: { onSubmit: () => void; children: ReactNode }): ReactNode {
  return (
    <form
      onSubmit={(event) => {
        event.preventDefault();
        // React passes a dialog's events to the form that it was opened from.
        event.stopPropagation();
        onSubmit();
      }}
    >
      <Stack>{children}</Stack>
    </form>
  );
}

export interface Closable {
  onClose: () => void;
}

/** Without `onClose`, only a button inside it can close it. */
export function Dialog({
  title,
  onClose,
  children,
}: Partial<Closable> & { title: string; children: ReactNode }): ReactNode {
  return (
    // A stray click would lose what was typed.
    <Modal
      opened
      title={title}
      onClose={() => onClose?.()}
      withCloseButton={onClose !== undefined}
      closeOnClickOutside={false}
    >
      <Stack>{children}</Stack>
    </Modal>
  );
}

interface FormDialogProps extends Closable {
  title: string;
  /** The words on the button. */
  verb: string;
  change: { mutate: () => void; isPending: boolean; error: Error | null };
  isDangerous?: boolean;
  isBlocked?: boolean;
  children: ReactNode;
}

export function FormDialog(props: FormDialogProps): ReactNode {
  const { title, verb, change, isDangerous, isBlocked, children } = props;
  // Closing would not stop the change, and its answer may hold a secret that is shown only once.
  const onClose = (): void => {
    if (!change.isPending) props.onClose();
  };
  return (
    <Dialog title={title} onClose={onClose}>
      <Form onSubmit={() => change.mutate()}>
        {children}
        <Failure error={change.error} />
        <Group justify="flex-end" gap="xs">
          <Button variant="default" onClick={onClose}>
            Cancel
          </Button>
          <Button
            type="submit"
            color={isDangerous ? 'danger' : 'brand'}
            loading={change.isPending}
            disabled={isBlocked}
          >
            {verb}
          </Button>
        </Group>
      </Form>
    </Dialog>
  );
}

export function DoneButton({ onClose }: Closable): ReactNode {
  return (
    <Button ml="auto" onClick={onClose}>
      Done
    </Button>
  );
}
