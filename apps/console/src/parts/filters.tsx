import { Button, Group, NativeSelect, TextInput } from '@mantine/core';
import { useDebouncedCallback } from '@mantine/hooks';
import { ListFilter, X } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { useSession } from '../session/session.js';
import { localInputOf } from '../text/format.js';
import { Empty } from './loaded.js';
import { TimeField } from './time-field.js';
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
export const SUBJECT_FILTERS: Filter[] = [
  { name: 'tag', label: 'Tag', isForOperators: true },
  { name: 'key', label: 'Event key' },
];
export const PERIOD_FILTERS: Filter[] = [
  { name: 'since', label: 'From', control: 'time' },
  { name: 'until', label: 'Until', control: 'time' },
];

interface Filtering {
  /** The API checks them, and says what is wrong with one. */
  terms: Terms;
  /** The label of a field that is partly typed, and so shows something other than its term. */
  unfinished: string | undefined;
  bar: ReactNode;
  /** What to show in place of an empty list, if any filter is set. */
  noMatch: ReactNode;
}

export function useFilters(all: Filter[]): Filtering {
  const { isOperator } = useSession();
  const filters = all.filter(({ isForOperators }) => isOperator || !isForOperators);
  const [terms, change] = useTerms(filters.map(({ name }) => name));
  const [unfinished, setUnfinished] = useState<Record<string, boolean>>({});
  const onUnfinished = (name: string, is: boolean): void =>
    setUnfinished((before) => ({ ...before, [name]: is }));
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
    unfinished: filters.find(({ name }) => unfinished[name])?.label,
    bar: <FilterBar filters={filters} terms={terms} change={change} onUnfinished={onUnfinished} />,
    noMatch:
      Object.keys(terms).length > 0 ? <Empty title="Nothing matches these filters" action={clear} /> : null,
  };
}

interface BarProps {
  filters: Filter[];
  terms: Terms;
  change: (changes: Terms) => void;
  onUnfinished: (name: string, isUnfinished: boolean) => void;
}

function FilterBar({ filters, terms, change, onUnfinished }: BarProps): ReactNode {
  const [isOpen, setIsOpen] = useState(false);
  const fields = filters.filter(({ control }) => control !== 'chip');
  // An address can hold a time that its field cannot show, such as an epoch.
  const chips = filters.filter(
    ({ control, name }) =>
      terms[name] && (control === 'chip' || (control === 'time' && !localInputOf(terms[name]))),
  );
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
            onUnfinished={(is) => onUnfinished(filter.name, is)}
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

interface FieldProps {
  filter: Filter;
  value: string;
  onChange: (value: string) => void;
  onUnfinished: (isUnfinished: boolean) => void;
}

function Field({ filter: { label, control }, value, onChange, onUnfinished }: FieldProps): ReactNode {
  // What is being typed shows until the field is left. Otherwise the address decides.
  const [draft, setDraft] = useState<string>();
  const commit = useDebouncedCallback((text: string) => onChange(text.trim()), 300);

  if (control === 'time') return <TimeField size="xs" {...{ label, value, onChange, onUnfinished }} />;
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
      type="search"
      value={draft ?? value}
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
