import { Button, Group, NativeSelect, TextInput } from '@mantine/core';
import { useDebouncedCallback } from '@mantine/hooks';
import { ListFilter, X } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { useSession } from '../session/session.js';
import { LOCAL_INPUT, localInputOf, timeOfLocalInput } from '../text/format.js';
import { Empty } from './loaded.js';
import { useTerms, type Terms } from './use-terms.js';

export interface Filter {
  /** The same in the console's address and in the API's query. */
  name: string;
  label: string;
  /** A `chip` is set by a link, and can only be removed. */
  control?: 'time' | 'chip' | Record<string, string>;
  isForOperators?: boolean;
}

export const TENANT_FILTER: Filter = { name: 'tenant', label: 'Tenant', isForOperators: true };
export const PERIOD_FILTERS: Filter[] = [
  { name: 'since', label: 'From', control: 'time' },
  { name: 'until', label: 'Until', control: 'time' },
];

interface Filtering {
  /** The API checks them, and says what is wrong with one. */
  terms: Terms;
  bar: ReactNode;
  /** What to show in place of an empty list, if any filter is set. */
  noMatch: ReactNode;
}

export function useFilters(all: Filter[]): Filtering {
  const { isOperator } = useSession();
  const filters = all.filter(({ isForOperators }) => isOperator || !isForOperators);
  const [terms, change] = useTerms(filters.map(({ name }) => name));
  const clear = (
    <Button
      variant="default"
      onClick={() => change(Object.fromEntries(filters.map(({ name }) => [name, ''])))}
    >
      Clear filters
    </Button>
  );
  return {
    terms,
    bar: <FilterBar filters={filters} terms={terms} change={change} />,
    noMatch:
      Object.keys(terms).length > 0 ? <Empty title="Nothing matches these filters" action={clear} /> : null,
  };
}

function FilterBar(props: { filters: Filter[]; terms: Terms; change: (changes: Terms) => void }): ReactNode {
  const { filters, terms, change } = props;
  const [isOpen, setIsOpen] = useState(false);
  const fields = filters.filter(({ control }) => control !== 'chip');
  const chips = filters.filter(({ control, name }) => control === 'chip' && terms[name]);
  const setCount = fields.filter(({ name }) => terms[name]).length;
  return (
    <>
      <Button
        hiddenFrom="sm"
        variant="default"
        leftSection={<ListFilter size={15} />}
        aria-expanded={isOpen}
        onClick={() => setIsOpen(!isOpen)}
      >
        Filters{setCount > 0 && ` (${setCount})`}
      </Button>
      <div className="filters" data-open={isOpen || undefined}>
        {fields.map((filter) => (
          <Field
            key={filter.name}
            filter={filter}
            value={terms[filter.name] ?? ''}
            onChange={(value) => change({ [filter.name]: value })}
          />
        ))}
      </div>
      {chips.length > 0 && (
        <Group gap="xs">
          {chips.map(({ name, label }) => (
            <Button
              key={name}
              variant="default"
              size="compact-sm"
              radius="xl"
              maw="100%"
              rightSection={<X size={14} aria-label="Remove" aria-hidden={false} role="img" />}
              onClick={() => change({ [name]: '' })}
            >
              {label}: {terms[name]}
            </Button>
          ))}
        </Group>
      )}
    </>
  );
}

function Field(props: { filter: Filter; value: string; onChange: (value?: string) => void }): ReactNode {
  const { filter, value, onChange } = props;
  const { label, control } = filter;
  // What is being typed shows until the field is left. Otherwise the address decides.
  const [draft, setDraft] = useState<string>();
  const commit = useDebouncedCallback(
    (text: string) => onChange(control === 'time' ? timeOfLocalInput(text) : text.trim()),
    300,
  );

  if (typeof control === 'object') {
    const options = Object.entries({ '': 'Any', ...control }).map(([value, label]) => ({ value, label }));
    return (
      <NativeSelect
        size="xs"
        label={label}
        data={options}
        value={value}
        onChange={({ target }) => onChange(target.value)}
      />
    );
  }
  return (
    <TextInput
      size="xs"
      label={label}
      {...(control === 'time' ? LOCAL_INPUT : { type: 'search' })}
      value={draft ?? (control === 'time' ? localInputOf(value) : value)}
      onChange={({ target }) => {
        setDraft(target.value);
        commit(target.value);
      }}
      onBlur={() => {
        commit.flush();
        setDraft(undefined);
      }}
    />
  );
}
