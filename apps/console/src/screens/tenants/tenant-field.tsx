import { Checkbox, TextInput, type TextInputProps } from '@mantine/core';
import { useDebouncedValue } from '@mantine/hooks';
import { useId, useState, type ReactNode } from 'react';
import { api } from '../../api/client.js';
import { useRead } from '../../api/queries.js';
import { useSession } from '../../session/session.js';

interface TenantField {
  /** Call it first in the change. It throws if that would add a tenant which the operator has not agreed to. */
  check: () => Promise<void>;
  /** It is nothing for a customer, who has one tenant. */
  field: (props: TextInputProps) => ReactNode;
}

/** The API adds any tenant that something is made for. So a form asks first, since the id may be mistyped. */
export function useTenantField(typed: string): TenantField {
  const { isOperator } = useSession();
  const tenant = typed.trim();
  const [unknown, setUnknown] = useState<{ tenant: string; isAgreed: boolean }>();
  const question = unknown?.tenant === tenant ? unknown : undefined;

  const check = async (): Promise<void> => {
    if (!isOperator || !tenant || question?.isAgreed) return;
    const { data } = await api().get('/api/tenants/{tenant}/overview', { path: { tenant } });
    if (data.known) return;
    setUnknown({ tenant, isAgreed: false });
    throw new Error(`No tenant has the id “${tenant}”. Correct it, or tick the box to add it.`);
  };
  const field = (props: TextInputProps): ReactNode =>
    isOperator && (
      <>
        <TenantInput {...props} value={typed} error={props.error ?? question?.isAgreed === false} />
        {question && (
          <Checkbox
            label={`Add “${tenant}” as a new tenant`}
            checked={question.isAgreed}
            onChange={({ target }) => setUnknown({ tenant, isAgreed: target.checked })}
          />
        )}
      </>
    );
  return { check, field };
}

/** Suggests the tenants whose id or name holds what is typed. */
function TenantInput(props: TextInputProps & { value: string }): ReactNode {
  const list = useId();
  const [search] = useDebouncedValue(props.value, 200);
  const suggestions = useRead('/api/tenants', { query: { search, limit: 10 } });
  return (
    <>
      <TextInput label="Tenant" list={list} autoComplete="off" {...props} />
      <datalist id={list}>
        {suggestions.data?.data.map(({ id, name }) => (
          <option key={id} value={id} label={name ?? undefined} />
        ))}
      </datalist>
    </>
  );
}
