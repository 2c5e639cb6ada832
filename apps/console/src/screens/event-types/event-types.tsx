import type { Schemas } from '@hookline/sdk';
import { Accordion, Group, Paper, Stack, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { api } from '../../api/client.js';
import { useAll } from '../../api/queries.js';
import { ConfirmButton, DialogButton } from '../../parts/action.js';
import { Code } from '../../parts/code.js';
import { useFilters } from '../../parts/filters.js';
import { to } from '../../parts/links.js';
import { Empty, Loaded } from '../../parts/loaded.js';
import { Page } from '../../parts/page.js';
import { TextLink } from '../../parts/text-link.js';
import { useSession } from '../../session/session.js';
import { TypeVersions } from '../versions/type-versions.js';
import { useVersions } from '../versions/version-field.js';
import { AddEventType, EditEventType } from './event-type-dialog.js';

export function EventTypes(): ReactNode {
  const { isOperator } = useSession();
  const dates = useVersions()?.versions.map(({ version }) => [version, version] as const) ?? [];
  const versionFilter = {
    name: 'api_version',
    label: 'Version',
    control: { '': isOperator ? 'All' : 'Yours', ...Object.fromEntries(dates) },
  };
  const { terms, bar, noMatch } = useFilters([
    { name: 'name', label: 'Name contains' },
    ...(dates.length > 1 ? [versionFilter] : []),
  ]);
  const catalogue = useAll('/api/event-types', { api_version: terms.api_version });
  const add = isOperator && (
    <DialogButton label="Add event type" variant="filled">
      {(dialog) => <AddEventType {...dialog} />}
    </DialogButton>
  );
  const none = (
    <Empty title="The catalogue is empty">An endpoint can still subscribe to any type by its name.</Empty>
  );
  return (
    <Page title="Event types" about="What an endpoint can subscribe to." actions={add}>
      {bar}
      <Loaded query={catalogue}>
        {(all) => {
          const types = all
            .filter(({ archived }) => isOperator || !archived)
            .filter(({ name }) => name.toLowerCase().includes(terms.name?.toLowerCase() ?? ''))
            .sort((a, b) => a.name.localeCompare(b.name));
          return types.length > 0 ? <Catalogue types={types} /> : (noMatch ?? none);
        }}
      </Loaded>
    </Page>
  );
}

function Catalogue({ types }: { types: Schemas['EventType'][] }): ReactNode {
  return (
    <Paper className="folds">
      <Accordion multiple keepMounted={false}>
        {types.map((type) => (
          <Accordion.Item key={type.name} value={encodeURIComponent(type.name)}>
            <Accordion.Control>
              <Text fw={500}>{type.name}</Text>
              {type.visibility === 'internal' && <Text>Internal: no tenant gets or sees it</Text>}
              {type.archived && <Text>Archived: it is no longer offered</Text>}
              {type.deprecated && <Text>Deprecated</Text>}
              {type.group && <Text c="dimmed">Group: {type.group}</Text>}
              <Text c="dimmed">{type.description}</Text>
            </Accordion.Control>
            <Accordion.Panel>
              <Entry type={type} />
            </Accordion.Panel>
          </Accordion.Item>
        ))}
      </Accordion>
    </Paper>
  );
}

function Entry({ type }: { type: Schemas['EventType'] }): ReactNode {
  const { name, example_json, schema_json, unenforced_schemas_json, api_version, versions } = type;
  const { isOperator } = useSession();
  return (
    <Stack>
      {api_version && <Text c="dimmed">In version {api_version}</Text>}
      <div className="columns">
        {example_json && <Code title="Example of its data" text={example_json} mayBeJson />}
        {schema_json && <Code title="JSON Schema" text={schema_json} mayBeJson />}
        {unenforced_schemas_json && (
          <Code title="Schemas that are not enforced" text={unenforced_schemas_json} mayBeJson />
        )}
      </div>
      <Group gap="xs">
        <TextLink to={to.events({ type: name })} mr="auto">
          Recent events of this type
        </TextLink>
        {isOperator && versions && (
          <Group gap="xs">
            <DialogButton label="Edit" size="xs">
              {(dialog) => <EditEventType type={type} {...dialog} />}
            </DialogButton>
            {type.visibility === 'public' && (
              <ConfirmButton
                label="Remove"
                size="xs"
                question={`Remove ${name} from the catalogue?`}
                consequence={`Its events are still accepted and sent, but no longer checked against a schema${Object.keys(versions).length > 0 ? ', or converted to older versions' : ''}.`}
                call={() => api().delete('/api/event-types/{name}', { path: { name } })}
              />
            )}
          </Group>
        )}
      </Group>
      {isOperator && versions && <TypeVersions type={type} />}
    </Stack>
  );
}
