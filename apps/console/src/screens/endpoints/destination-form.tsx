import { ActionIcon, Button, Checkbox, Group, Input, Stack, TextInput } from '@mantine/core';
import { Plus, X } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { useChange } from '../../api/queries.js';
import { Notice } from '../../parts/notice.js';
import { SettingsForm } from '../../parts/settings-form.js';
import { useFields } from '../../parts/use-fields.js';
import { useSession } from '../../session/session.js';
import { changeEndpoint } from './condition.js';
import type { OfEndpoint } from './with-endpoint.js';

type Header = [name: string, value: string];

export function DestinationForm({ webhook }: OfEndpoint): ReactNode {
  const { id, url, description, contact_email, headers, tls } = webhook;
  const { isOperator } = useSession();
  const [dropsCertificate, setDropsCertificate] = useState(false);
  const { values, set, bind } = useFields({
    url,
    description,
    contact_email: contact_email ?? '',
    headers: Object.entries(headers),
  });
  const isMoving =
    !isOperator && URL.canParse(values.url) && new URL(values.url).origin !== new URL(url).origin;
  const asksAboutCertificate = isMoving && tls.has_client_certificate;
  const save = useChange(async () => {
    const given = values.headers
      .filter((parts) => parts.some(Boolean))
      .map(([name, value]): Header => [name.trim(), value]);
    const headers = Object.fromEntries(given);
    if (Object.keys(headers).length < given.length) throw new Error('Two headers have the same name.');
    return changeEndpoint(id, {
      ...values,
      contact_email: values.contact_email.trim() || null,
      headers,
      tls: asksAboutCertificate && dropsCertificate ? { has_ca: tls.has_ca } : undefined,
    });
  });
  const { error } = save;
  return (
    <SettingsForm change={save} values={values}>
      <TextInput label="URL" required inputMode="url" {...bind('url', error)} />
      {isMoving && Object.keys(headers).length > 0 && (
        <Notice tone="warn" title="Stored headers are not sent to another server">
          Enter each custom header&apos;s value again, or remove the header.
        </Notice>
      )}
      {asksAboutCertificate && (
        <Checkbox
          label="Remove the client certificate"
          description="It is not used with another server, unless it is given again through the API."
          required
          checked={dropsCertificate}
          onChange={({ target }) => setDropsCertificate(target.checked)}
        />
      )}
      <div className="columns narrow">
        <TextInput label="Description" {...bind('description', error)} />
        <TextInput
          label="Contact email"
          description="Told when it fails or recovers."
          {...bind('contact_email', error)}
        />
      </div>
      <Headers
        value={values.headers}
        onChange={(headers) => set({ headers })}
        error={bind('headers', error).error}
      />
    </SettingsForm>
  );
}

function Headers(props: {
  value: Header[];
  onChange: (headers: Header[]) => void;
  error?: string;
}): ReactNode {
  const { value: headers, onChange, error } = props;
  const { mayChange } = useSession();
  return (
    <Stack gap={6} align="stretch">
      <Input.Label labelElement="div">Custom headers</Input.Label>
      {headers.map(([name, value], index) => (
        <Group key={index} gap="xs" wrap="nowrap">
          <TextInput
            flex={1}
            aria-label={`Name of header ${index + 1}`}
            placeholder="Name"
            value={name}
            onChange={({ target }) => onChange(headers.with(index, [target.value, value]))}
          />
          <TextInput
            flex={2}
            aria-label={`Value of header ${index + 1}`}
            placeholder="Value, which is hidden once saved"
            autoComplete="off"
            value={value}
            onChange={({ target }) => onChange(headers.with(index, [name, target.value]))}
          />
          {mayChange && (
            <ActionIcon
              variant="default"
              size="lg"
              aria-label={`Remove header ${index + 1}`}
              onClick={() => onChange(headers.toSpliced(index, 1))}
            >
              <X size={15} />
            </ActionIcon>
          )}
        </Group>
      ))}
      {error && <Input.Error>{error}</Input.Error>}
      {mayChange && (
        <Button
          variant="default"
          size="xs"
          mr="auto"
          leftSection={<Plus size={14} />}
          onClick={() => onChange([...headers, ['', '']])}
        >
          Add a header
        </Button>
      )}
    </Stack>
  );
}
