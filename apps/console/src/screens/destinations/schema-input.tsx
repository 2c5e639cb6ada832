import { Checkbox, NativeSelect, Textarea, TextInput } from '@mantine/core';
import type { ReactNode } from 'react';
import { CredentialInput } from '../../parts/credential-input.js';
import type { SchemaField } from './schema-fields.js';

interface Props {
  field: SchemaField;
  value: unknown;
  /** An emptied field gives ''. */
  onChange: (value: unknown) => void;
  error: string | undefined;
}

/** The control for one field of a destination's schema. */
export function SchemaInput({ field, value, onChange, error }: Props): ReactNode {
  const { title: label, description, control, isRequired: required, choices, byDefault } = field;
  const common = { label, description, error, required };
  const text = { ...common, value: textOf(value), placeholder: textOf(byDefault), spellCheck: false };
  switch (control) {
    case 'secret':
      return <CredentialInput {...common} value={text.value} onChange={onChange} />;
    case 'checkbox':
      return (
        <Checkbox
          {...common}
          required={false}
          checked={(value ?? byDefault) === true}
          onChange={({ target }) => onChange(target.checked)}
        />
      );
    case 'choice':
      return (
        <NativeSelect
          {...common}
          data={byDefault === undefined ? [{ value: '', label: 'None' }, ...choices] : choices}
          value={textOf(value ?? byDefault)}
          onChange={({ target }) => onChange(target.value)}
        />
      );
    case 'lines':
      return (
        <Textarea
          {...text}
          description={`${description ?? ''} One on each line.`}
          rows={2}
          resize="vertical"
          onChange={({ target }) => onChange(target.value === '' ? '' : target.value.split('\n'))}
        />
      );
    case 'multiline':
      return (
        <Textarea {...text} rows={3} resize="vertical" onChange={({ target }) => onChange(target.value)} />
      );
    case 'number':
      return (
        <TextInput
          {...text}
          type="number"
          onChange={({ target }) => onChange(target.value && Number(target.value))}
        />
      );
    case 'text':
      return (
        <TextInput
          {...text}
          autoComplete="off"
          autoCapitalize="off"
          onChange={({ target }) => onChange(target.value)}
        />
      );
  }
}

function textOf(value: unknown): string {
  return [value].flat().join('\n');
}
