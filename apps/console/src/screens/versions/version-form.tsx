import type { ReactNode } from 'react';
import { Section } from '../../parts/page.js';
import { SettingsForm } from '../../parts/settings-form.js';
import { textOrNull } from '../../parts/use-fields.js';
import { useSession } from '../../session/session.js';
import { useEndpointEdit } from '../endpoints/use-endpoint-edit.js';
import type { OfEndpoint } from '../endpoints/with-endpoint.js';
import { Comparison } from './comparison.js';
import { VersionField, useVersions } from './version-field.js';

export function VersionSection({ webhook }: OfEndpoint): ReactNode {
  const versions = useVersions();
  if (!versions?.current && !webhook.api_version) return null;
  return (
    <Section title="Version">
      <VersionForm webhook={webhook} />
    </Section>
  );
}

function VersionForm({ webhook }: OfEndpoint): ReactNode {
  const edit = useEndpointEdit(webhook, {
    valuesOf: ({ api_version }) => ({ api_version: api_version ?? '' }),
    bodyOf: ({ api_version }) => ({ api_version: textOrNull(api_version) }),
  });
  const { seesPayloads } = useSession();
  const chosen = edit.values.api_version || null;
  return (
    <SettingsForm edit={edit}>
      <VersionField
        description={
          seesPayloads &&
          'Choose another to compare it on a recent event. Once saved, it applies to new events.'
        }
        none="None: events as they are published"
        {...edit.bind('api_version', edit.save.error)}
      />
      {seesPayloads && chosen !== webhook.api_version && <Comparison webhook={webhook} version={chosen} />}
    </SettingsForm>
  );
}
