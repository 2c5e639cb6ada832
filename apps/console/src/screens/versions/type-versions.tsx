import type { BodyOf, Schemas } from '@hookline/sdk';
import { Group, Stack, Text, Textarea, TextInput } from '@mantine/core';
import type { ReactNode } from 'react';
import { api } from '../../api/client.js';
import { ConfirmButton, DialogButton } from '../../parts/action.js';
import { Code } from '../../parts/code.js';
import { FormDialog, type Closable } from '../../parts/form.js';
import { useEdit } from '../../parts/use-edit.js';
import { textOrNull } from '../../parts/use-fields.js';
import { JSON_FIELD } from '../event-types/event-type-dialog.js';
import { useVersions } from './version-field.js';

type EventType = Schemas['EventType'];
type Changes = Partial<BodyOf<'put', '/api/event-types/{name}'>>;

const FIRST_TRANSFORM = `function handler(webhook) {
  const { data } = webhook.payload;
  // Change data to this version's shape.
  return webhook;
}
`;

function put(
  { name, description, schema_json, example_json, etag }: EventType,
  changes: Changes,
): Promise<{ data: EventType }> {
  const body = { description, schema_json, example_json, ...changes };
  return api().put('/api/event-types/{name}', { path: { name }, body, ifMatch: etag });
}

/** A type's versions, as the operator keeps them. */
export function TypeVersions({ type }: { type: EventType }): ReactNode {
  const current = useVersions()?.current;
  const versions = Object.entries(type.versions ?? {});
  return (
    <>
      {versions.map(([date, { transform, example_json, made_example_json }]) => {
        const example = example_json ?? made_example_json;
        const others = Object.fromEntries(versions.filter(([other]) => other !== date));
        return (
          <Stack key={date} gap="xs" role="group" aria-label={`Version ${date}`}>
            <Group gap="xs">
              <Text fw={600} mr="auto">
                Version {date}
              </Text>
              <DialogButton label="Edit version" size="xs">
                {(dialog) => <VersionDialog type={type} date={date} {...dialog} />}
              </DialogButton>
              <ConfirmButton
                label="Remove version"
                size="xs"
                question={`Remove version ${date} of ${type.name}?`}
                consequence="Endpoints on it, or on an older one, get new events in another shape."
                call={() => put(type, { versions: others })}
              />
            </Group>
            <div className="columns">
              <Code title="Its transform" text={transform} />
              {example && <Code title="Its example" text={example} mayBeJson />}
            </div>
          </Stack>
        );
      })}
      {current && (
        <Group>
          <DialogButton label="Add version" size="xs">
            {(dialog) => <VersionDialog type={type} {...dialog} />}
          </DialogButton>
        </Group>
      )}
    </>
  );
}

/** Edits the version of `date`, or adds one. The current shape is saved with it, since each is checked by the other. */
function VersionDialog({ type, date, onClose }: Closable & { type: EventType; date?: string }): ReactNode {
  const { name } = type;
  const valuesOf = (
    stored: EventType,
  ): Record<'date' | 'transform' | `${'' | 'current_'}${'schema' | 'example'}`, string> => {
    const version = stored.versions?.[date ?? ''];
    return {
      date: date ?? '',
      transform: version?.transform ?? FIRST_TRANSFORM,
      schema: version?.schema_json ?? '',
      example: version?.example_json ?? '',
      current_schema: stored.schema_json ?? '',
      current_example: stored.example_json ?? '',
    };
  };
  const { bind, save } = useEdit(type, {
    valuesOf,
    read: () => api().get('/api/event-types/{name}', { path: { name } }),
    write: (changes, latest) => {
      const values = { ...valuesOf(latest), ...changes };
      const version = values.date.trim();
      if (!date && latest.versions?.[version]) throw new Error(`${name} already has version ${version}.`);
      const entry = {
        transform: values.transform,
        schema_json: textOrNull(values.schema),
        example_json: textOrNull(values.example),
      };
      return put(latest, {
        schema_json: textOrNull(values.current_schema),
        example_json: textOrNull(values.current_example),
        versions: { ...latest.versions, [version]: entry },
      });
    },
    onSaved: onClose,
  });
  return (
    <FormDialog
      title={date ? `Edit version ${date}` : `Add a version of ${name}`}
      verb="Save"
      change={save}
      onClose={onClose}
    >
      {!date && (
        <TextInput
          label="Version"
          description="The last version that has the older shape."
          placeholder="2026-01-01"
          required
          data-autofocus
          {...bind('date', null)}
        />
      )}
      <Textarea
        label="Transform"
        description="Makes this version from the next newer one. Saving tries it on the example."
        {...JSON_FIELD}
        {...bind('transform', null)}
      />
      <Textarea label="Its JSON Schema" {...JSON_FIELD} {...bind('schema', null)} />
      <Textarea
        label="Its example"
        description="If blank, what the transform makes."
        {...JSON_FIELD}
        {...bind('example', null)}
      />
      <Textarea label="Current JSON Schema" {...JSON_FIELD} {...bind('current_schema', null)} />
      <Textarea label="Current example" {...JSON_FIELD} {...bind('current_example', null)} />
    </FormDialog>
  );
}
