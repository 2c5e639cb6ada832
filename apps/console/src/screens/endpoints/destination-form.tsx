import { ActionIcon, Button, Checkbox, Group, Input, Stack, TextInput } from '@mantine/core';
import { Plus, X } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { STORED, isSame } from '../../api/edits.js';
import { Notice } from '../../parts/notice.js';
import { SettingsForm } from '../../parts/settings-form.js';
import { textOrNull } from '../../parts/use-fields.js';
import { useSession } from '../../session/session.js';
import { TargetFields, useTargetNames } from '../destinations/target-fields.js';
import { destinationBody, kindOf } from '../destinations/target.js';
import { AuthFields, authBody, typedAuthOf } from './auth-fields.js';
import { headersOf, mergeHeaders, type Header } from './header-list.js';
import { SendTestButton } from './send-test.js';
import { useEndpointEdit } from './use-endpoint-edit.js';
import type { OfEndpoint } from './with-endpoint.js';

/** What only an endpoint with a URL can have. */
const WITHOUT_URL = { url: undefined, auth: null, headers: null, tls: null, batch: null };

export function DestinationForm({ webhook }: OfEndpoint): ReactNode {
  const { url, headers, tls } = webhook;
  const { isOperator } = useSession();
  const [dropsCertificate, setDropsCertificate] = useState(false);
  const isElsewhere = (typed = url): boolean =>
    !isOperator &&
    !webhook.destination &&
    URL.canParse(typed) &&
    new URL(typed).origin !== new URL(url).origin;
  const edit = useEndpointEdit(webhook, {
    valuesOf: ({ url, destination, auth, description, contact_email, headers }) => ({
      url: destination ? '' : url,
      destination,
      auth: typedAuthOf(auth),
      description,
      contact_email: contact_email ?? '',
      headers: Object.entries(headers),
    }),
    merges: { headers: mergeHeaders },
    bodyOf: ({ destination, ...changes }, latest) => {
      const { has_ca } = latest.tls;
      const body = {
        ...changes,
        auth: changes.auth && authBody(changes.auth),
        contact_email: textOrNull(changes.contact_email),
        headers: changes.headers && headersOf(changes.headers),
        tls: dropsCertificate && isElsewhere(changes.url) ? { has_ca } : undefined,
      };
      if (destination) return { ...body, ...WITHOUT_URL, destination: destinationBody(destination) };
      // A URL may have been typed before the stored destination was chosen again.
      const { description, contact_email } = body;
      return hasUrl ? { ...body, destination } : { description, contact_email };
    },
  });
  const { values, opened, set, bind } = edit;
  const { error } = edit.save;
  const names = useTargetNames(values);
  const hasUrl: boolean = kindOf(values) === 'url';
  const isMoving = hasUrl && isElsewhere(values.url) && values.url !== opened.url;
  const asksAboutCertificate = isMoving && tls.has_client_certificate;
  // A test goes to what is saved.
  const test = isSame(values, opened) && <SendTestButton webhook={webhook} />;
  return (
    <SettingsForm edit={edit} names={names} action={test}>
      <TargetFields
        tenant={webhook.tenant}
        value={values}
        stored={webhook.destination}
        onChange={set}
        error={error}
      />
      {!hasUrl && <Removed webhook={webhook} />}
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
      {hasUrl && (
        <>
          <AuthFields value={values.auth} onChange={(auth) => set({ auth })} error={error} />
          <Headers
            value={values.headers}
            stored={Object.keys(headers)}
            onChange={(headers) => set({ headers })}
            error={bind('headers', error).error}
          />
        </>
      )}
    </SettingsForm>
  );
}

/** Says what an endpoint loses with its URL. */
function Removed({ webhook: { auth, headers, tls, batch } }: OfEndpoint): ReactNode {
  const settings = [
    auth && 'authentication',
    Object.keys(headers).length > 0 && 'custom headers',
    (tls.has_ca || tls.has_client_certificate) && 'TLS settings',
    batch && 'batches',
  ].filter(Boolean);
  return (
    settings.length > 0 && (
      <Notice tone="warn" title="Some settings are only for a URL">
        Saving removes these: {settings.join(', ')}.
      </Notice>
    )
  );
}

function Headers(props: {
  value: Header[];
  /** The names that have a stored value. */
  stored: string[];
  onChange: (headers: Header[]) => void;
  error?: string;
}): ReactNode {
  const { value: headers, stored, onChange, error } = props;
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
            placeholder={value === STORED ? 'Saved, and hidden' : 'Value, which is hidden once saved'}
            autoComplete="off"
            value={value === STORED ? '' : value}
            onChange={({ target }) =>
              onChange(headers.with(index, [name, target.value || (stored.includes(name) ? STORED : '')]))
            }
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
