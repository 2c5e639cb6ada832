import type { Schemas } from '@hookline/sdk';
import { Textarea, TextInput } from '@mantine/core';
import type { ReactNode } from 'react';
import { api, bodyWithJson } from '../../api/client.js';
import { useChange } from '../../api/queries.js';
import { FormDialog, type Closable } from '../../parts/form.js';
import { useFields } from '../../parts/use-fields.js';
import { indentJson } from '../../text/json-layout.js';

interface Props extends Closable {
  /** The one to edit. */
  type?: Schemas['EventType'];
  /** Those that a new one must not replace. */
  taken?: Schemas['EventType'][];
}

const JSON_FIELD = { classNames: { input: 'mono' }, rows: 6, resize: 'vertical', spellCheck: false } as const;

export function EventTypeDialog({ type, taken = [], onClose }: Props): ReactNode {
  const { values, bind } = useFields({
    name: type?.name ?? '',
    description: type?.description ?? '',
    example: type?.example_json ?? '',
    schema: type?.schema_json ? indentJson(type.schema_json) : '',
  });
  const { description, example, schema } = values;
  const save = useChange(async () => {
    const name = values.name.trim();
    if (taken.some((other) => other.name === name)) throw new Error(`The catalogue already has ${name}.`);
    const body = bodyWithJson({ description }, example.trim() ? { example, schema } : { schema });
    return api().put('/api/event-types/{name}', { path: { name }, body });
  }, onClose);
  const { error } = save;
  return (
    <FormDialog
      title={type ? `Edit ${type.name}` : 'Add an event type'}
      verb="Save"
      change={save}
      fields={Object.keys(values)}
      onClose={onClose}
    >
      {!type && (
        <TextInput
          label="Name"
          required
          placeholder="order.completed"
          data-autofocus
          {...bind('name', error)}
        />
      )}
      <Textarea label="Description" {...bind('description', error)} />
      <Textarea
        label="Example"
        description="The data of a test send, as JSON."
        {...JSON_FIELD}
        {...bind('example', error)}
      />
      <Textarea
        label="JSON Schema"
        description="From now on, an event whose data does not fit is refused."
        {...JSON_FIELD}
        {...bind('schema', error)}
      />
    </FormDialog>
  );
}
