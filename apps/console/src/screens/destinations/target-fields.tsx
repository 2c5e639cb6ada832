import { NativeSelect, Text, TextInput } from '@mantine/core';
import { useDebouncedValue } from '@mantine/hooks';
import { useState, type ReactNode } from 'react';
import { faultIn, type FieldNames } from '../../api/problems.js';
import { Code } from '../../parts/code.js';
import { Loaded } from '../../parts/loaded.js';
import { useDeliveryOptions, type DeliveryOptions, type DestinationOption } from './delivery-options.js';
import { fieldsOf, titlesOf } from './schema-fields.js';
import { SchemaInput } from './schema-input.js';
import { kindOf, type Destination, type Target } from './target.js';

const ROLE_FIELD = 'role_arn';

interface Props {
  tenant: string;
  value: Target;
  /** What is saved. Its type stays a choice, even if it is no longer offered. */
  stored?: Destination | null;
  onChange: (changes: Partial<Target>) => void;
  error: Error | null;
}

/** What the form calls the fields of the chosen destination. */
export function useTargetNames({ destination }: Target): FieldNames {
  return titlesOf(
    useDeliveryOptions().data?.data.destinations.find(({ type }) => type === destination?.type),
  );
}

/** The choice of a URL or a destination, and its fields. */
export function TargetFields(props: Props): ReactNode {
  const { value, stored, onChange, error } = props;
  const { url, destination } = value;
  const query = useDeliveryOptions();
  const { destinations = [], egress_addresses: addresses = [] } = query.data?.data ?? {};
  const choices = destinations.filter(({ type, offered }) => offered || type === stored?.type);
  const option = destinations.find(({ type }) => type === destination?.type);
  // What was typed for each type, so that a look at another loses nothing.
  const [drafts, setDrafts] = useState<Partial<Record<string, Destination>>>({});
  const choose = (chosen: string): void => {
    if (destination) setDrafts({ ...drafts, [destination.type]: destination });
    const type = choices.find(({ type }) => type === chosen)?.type;
    onChange({ destination: type ? (drafts[type] ?? { type }) : null });
  };
  return (
    <>
      {choices.length > 0 && (
        <NativeSelect
          label="Type"
          data={[
            { value: '', label: 'HTTP' },
            ...choices.map(({ type, title }) => ({ value: type, label: title })),
          ]}
          value={destination?.type ?? ''}
          description={
            kindOf(value) === 'pull' && 'Your own program fetches the events, so it needs no public address.'
          }
          onChange={({ target }) => choose(target.value)}
          error={faultIn(error, 'destination.type')}
        />
      )}
      {destination ? (
        <Loaded query={query}>
          {() =>
            option && (
              <DestinationFields key={option.type} {...props} option={option} destination={destination} />
            )
          }
        </Loaded>
      ) : (
        <TextInput
          label="URL"
          required
          placeholder="https://example.com/webhooks"
          inputMode="url"
          value={url}
          onChange={({ target }) => onChange({ url: target.value })}
          error={faultIn(error, 'url')}
        />
      )}
      {addresses.length > 0 && kindOf(value) !== 'pull' && (
        <Code
          title="Connections come from these addresses. Let them through your firewall"
          text={addresses.join('\n')}
        />
      )}
    </>
  );
}

function DestinationFields(
  props: Props & { option: DestinationOption; destination: Destination },
): ReactNode {
  const { option, destination, stored, onChange, error } = props;
  const [tenant] = useDebouncedValue(props.tenant.trim(), 200);
  const ofTenant = useDeliveryOptions(tenant || undefined).data?.data;
  const fields = fieldsOf(option);
  const role = tenant && fields.some(({ name }) => name === ROLE_FIELD) ? ofTenant?.aws_role : null;
  // A role that is there already must be in view, so that it can be removed.
  const showsRole = Boolean(role ?? destination[ROLE_FIELD] ?? stored?.[ROLE_FIELD]);
  const names = titlesOf(option);
  const set = (name: string, value: unknown): void =>
    onChange({ destination: { ...destination, [name]: value === '' ? undefined : value } });
  return (
    <>
      {kindOf(props.value) === 'service' && (
        <AccessSteps steps={option.access_steps} role={role} isOpen={stored?.type !== option.type} />
      )}
      {fields
        .filter(({ name }) => name !== ROLE_FIELD || showsRole)
        .map((field) => (
          <SchemaInput
            key={field.name}
            field={field}
            value={destination[field.name]}
            onChange={(value) => set(field.name, value)}
            error={faultIn(error, `destination.${field.name}`, names)}
          />
        ))}
    </>
  );
}

function AccessSteps(props: {
  steps: string[];
  role?: DeliveryOptions['aws_role'];
  isOpen: boolean;
}): ReactNode {
  const { steps, role, isOpen } = props;
  return (
    <details className="steps" open={isOpen}>
      <summary>How to grant access</summary>
      <ol>
        {steps.map((step) => (
          <Text key={step} component="li">
            {step}
          </Text>
        ))}
      </ol>
      {role && (
        <div className="columns narrow">
          <Code title="Principal" text={role.principal} />
          <Code title="External ID" text={role.external_id} />
        </div>
      )}
    </details>
  );
}
