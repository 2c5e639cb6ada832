import type { Schemas } from '@hookline/sdk';
import { Checkbox, Group, Radio, Stack, TagsInput, TextInput } from '@mantine/core';
import { useState, type ReactNode } from 'react';
import { useAll } from '../../api/queries.js';
import { Loaded } from '../../parts/loaded.js';

interface Props {
  value: string[];
  onChange: (events: string[]) => void;
  error: string | undefined;
}

const ALL = '*';
/** A longer catalogue is searched. */
const MOST_OFFERED = 24;

export function EventPicker({ value, onChange, error }: Props): ReactNode {
  const catalogue = useAll('/api/event-types');
  const isAll = value.includes(ALL);
  const chosen = value.filter((pattern) => pattern !== ALL);
  return (
    <Stack gap="xs">
      <Radio.Group
        label="Events"
        value={isAll ? 'all' : 'some'}
        onChange={(choice) => onChange(choice === 'all' ? [ALL, ...chosen] : chosen)}
        error={error}
      >
        <Group my={6}>
          <Radio value="all" label="All events" />
          <Radio value="some" label="Only some" />
        </Group>
      </Radio.Group>
      {!isAll && (
        <Loaded query={catalogue}>
          {(types) => (
            <Choices
              types={types.filter(({ visibility, archived }) => visibility === 'public' && !archived)}
              value={value}
              onChange={onChange}
            />
          )}
        </Loaded>
      )}
    </Stack>
  );
}

function Choices({
  types,
  value,
  onChange,
}: Omit<Props, 'error'> & { types: Schemas['EventType'][] }): ReactNode {
  const isListed = (pattern: string): boolean => types.some(({ name }) => name === pattern);
  const listed = value.filter(isListed);
  const others = value.filter((pattern) => !isListed(pattern));
  const [search, setSearch] = useState('');
  const offered = types
    .filter(({ name }) => name.toLowerCase().includes(search.trim().toLowerCase()))
    .sort((a, b) => a.name.localeCompare(b.name))
    .filter(({ name }, place) => place < MOST_OFFERED || listed.includes(name));
  return (
    <>
      {types.length > MOST_OFFERED && (
        <TextInput
          type="search"
          label={`Find among ${types.length} types`}
          value={search}
          onChange={({ target }) => setSearch(target.value)}
          onKeyDown={(event) => event.key === 'Enter' && event.preventDefault()}
        />
      )}
      {types.length > 0 && (
        <Checkbox.Group
          aria-label="Event types"
          value={listed}
          onChange={(names) => onChange([...names, ...others])}
        >
          <div className="columns narrow catalogue">
            {offered.map(({ name, description, deprecated }) => (
              <Checkbox
                key={name}
                value={name}
                label={deprecated ? `${name} (deprecated)` : name}
                description={description}
              />
            ))}
          </div>
        </Checkbox.Group>
      )}
      <TagsInput
        label={types.length > 0 ? 'Other types' : 'Types'}
        description="A type, or a pattern such as order.* or *.failed, then Enter."
        value={others}
        onChange={(patterns) => onChange([...new Set([...listed, ...patterns])])}
      />
    </>
  );
}
