import { Button, Text, type ButtonProps } from '@mantine/core';
import { useRef, useState, type ReactNode } from 'react';
import { statusOf } from '../api/problems.js';
import { useChange } from '../api/queries.js';
import { useSession } from '../session/session.js';
import { Dialog, FormDialog, type Closable } from './form.js';
import { Failure } from './notice.js';

interface Props extends Omit<ButtonProps, 'children'> {
  label: string;
}

/** A button that opens a dialog. A key that only reads gets none. */
export function DialogButton(props: Props & { children: (dialog: Closable) => ReactNode }): ReactNode {
  const { label, children: dialog, disabled, ...look } = props;
  const [isOpen, setIsOpen] = useState(false);
  const button = useRef<HTMLButtonElement>(null);
  if (!useSession().mayChange) return null;
  const onClose = (): void => {
    setIsOpen(false);
    button.current?.focus();
  };
  return (
    <>
      <Button
        ref={button}
        variant="default"
        {...look}
        // Its own dialog may disable it, and it must still take the focus back.
        data-disabled={disabled}
        aria-disabled={disabled}
        onClick={() => !disabled && setIsOpen(true)}
      >
        {label}
      </Button>
      {isOpen && dialog({ onClose })}
    </>
  );
}

interface ChangeProps extends Props {
  call: () => Promise<unknown>;
  /** Who gets the button. */
  right?: 'mayChange' | 'mayRetry';
}

/** A button that makes a change at once. */
export function ChangeButton({ label, call, right = 'mayChange', ...look }: ChangeProps): ReactNode {
  // It keeps what it was pressed for, since a refresh can turn a toggle into its opposite.
  const change = useChange((pressed: { label: string; call: typeof call }) => pressed.call());
  const button = useRef<HTMLButtonElement>(null);
  if (!useSession()[right]) return null;
  const onClose = (): void => {
    change.reset();
    button.current?.focus();
  };
  return (
    <>
      <Button
        ref={button}
        variant="default"
        {...look}
        aria-busy={change.isPending}
        // `disabled` would drop the keyboard's focus.
        aria-disabled={change.isPending}
        onClick={() => change.mutate({ label, call })}
      >
        {change.isPending ? change.variables.label : label}
      </Button>
      {change.error && (
        <Dialog title={change.variables.label} onClose={onClose}>
          <Failure error={change.error} />
          <Button
            ml="auto"
            onClick={() => {
              change.mutate(change.variables);
              button.current?.focus();
            }}
          >
            Try again
          </Button>
        </Dialog>
      )}
    </>
  );
}

interface Question {
  label: string;
  question: string;
  consequence: string;
  call: () => Promise<unknown>;
  onDone?: () => unknown;
}

/** A button for what cannot be undone. */
export function ConfirmButton({
  question,
  consequence,
  call,
  onDone,
  ...button
}: Props & Question): ReactNode {
  const asked = { label: button.label, question, consequence, call, onDone };
  return <DialogButton {...button}>{(dialog) => <Confirmation {...dialog} {...asked} />}</DialogButton>;
}

function Confirmation({ onDone, onClose, ...asked }: Question & Closable): ReactNode {
  // What is confirmed is what was on the screen when it was asked, whatever a refresh has brought since.
  const [{ label, question, consequence, call }] = useState(asked);
  const change = useChange(call, () => {
    onClose();
    onDone?.();
  });
  const isOutdated = statusOf(change.error) === 412;
  return (
    <FormDialog title={question} verb={label} change={change} isDangerous onClose={onClose}>
      <Text>{consequence}</Text>
      {isOutdated && <Text fw={600}>Nothing was done. Cancel, and look at what has changed first.</Text>}
    </FormDialog>
  );
}
