import type { CallOptions, Schemas } from '@hookline/sdk';
import { NativeSelect, Textarea, TextInput } from '@mantine/core';
import type { ReactNode } from 'react';
import { api, bodyWithJson } from '../../api/client.js';
import { statusOf } from '../../api/problems.js';
import { useChange } from '../../api/queries.js';
import { FormDialog, type Closable } from '../../parts/form.js';
import { useEdit } from '../../parts/use-edit.js';
import { useFields, type Fields } from '../../parts/use-fields.js';
import { indentJson } from '../../text/json-layout.js';

type EventType = Schemas['EventType'];
type Values = Record<'description' | 'visibility' | 'example' | 'schema', string>;

const VISIBILITIES = [
  { value: 'public', label: 'Public: tenants can get it' },
  { value: 'internal', label: 'Internal: only operators see it' },
];

export const JSON_FIELD = {
  classNames: { input: 'mono' },
  rows: 6,
  resize: 'vertical',
  spellCheck: false,
} as const;

function put(
  name: string,
  { description, visibility, example, schema }: Values,
  condition: CallOptions,
): Promise<{ data: EventType }> {
  const body = bodyWithJson(
    { description, visibility: visibility as EventType['visibility'] },
    example.trim() ? { example, schema } : { schema },
  );
  return api().put('/api/event-types/{name}', { path: { name }, body, ...condition });
}

function storedValuesOf({ description, visibility, example_json, schema_json }: EventType): Values {
  return { description, visibility, example: example_json ?? '', schema: schema_json ?? '' };
}

export function AddEventType({ onClose }: Closable): ReactNode {
  const { values, bind } = useFields({
    name: '',
    description: '',
    visibility: 'public',
    example: '',
    schema: '',
  });
  const add = useChange(async () => {
    const name = values.name.trim();
    try {
      await put(name, values, { ifNoneMatch: '*' });
    } catch (error) {
      throw statusOf(error as Error) === 412 ? new Error(`The catalogue already has ${name}.`) : error;
    }
  }, onClose);
  return (
    <FormDialog title="Add an event type" verb="Save" change={add} onClose={onClose}>
      <TextInput
        label="Name"
        required
        placeholder="order.completed"
        data-autofocus
        {...bind('name', add.error)}
      />
      <EventTypeFields bind={bind} error={add.error} />
    </FormDialog>
  );
}

export function EditEventType({ type, onClose }: Closable & { type: EventType }): ReactNode {
  const { name } = type;
  const { bind, save } = useEdit(type, {
    valuesOf: (stored) => ({
      ...storedValuesOf(stored),
      schema: stored.schema_json ? indentJson(stored.schema_json) : '',
    }),
    read: () => api().get('/api/event-types/{name}', { path: { name } }),
    // The call replaces every field, so the others go as they are stored now.
    write: (changes, latest) =>
      put(name, { ...storedValuesOf(latest), ...changes }, { ifMatch: latest.etag }),
    onSaved: onClose,
  });
  return (
    <FormDialog title={`Edit ${name}`} verb="Save" change={save} onClose={onClose}>
      <EventTypeFields bind={bind} error={save.error} />
    </FormDialog>
  );
}

function EventTypeFields({ bind, error }: Pick<Fields<Values>, 'bind'> & { error: Error | null }): ReactNode {
  return (
    <>
      <Textarea label="Description" data-autofocus {...bind('description', error)} />
      <NativeSelect
        label="Visibility"
        description="Making it internal hides its earlier events too, and cancels their waiting and dead deliveries. Events accepted while it is internal stay hidden for good."
        data={VISIBILITIES}
        {...bind('visibility', error)}
      />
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
    </>
  );
}
