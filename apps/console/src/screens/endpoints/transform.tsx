import { NativeSelect } from '@mantine/core';
import { useQuery, type UseQueryResult } from '@tanstack/react-query';
import { useState, type ReactNode } from 'react';
import { api } from '../../api/client.js';
import { faultIn } from '../../api/problems.js';
import { useAll } from '../../api/queries.js';
import { Hidden } from '../../parts/hidden.js';
import { to } from '../../parts/links.js';
import { Loaded } from '../../parts/loaded.js';
import { Page } from '../../parts/page.js';
import { SettingsForm } from '../../parts/settings-form.js';
import { useSession } from '../../session/session.js';
import { addressOf } from '../../text/format.js';
import { ScriptEditor } from '../../transforms/script-editor.js';
import { typesToSearch } from './preview.js';
import { PING } from './send-test.js';
import { useEndpointEdit } from './use-endpoint-edit.js';
import { WithEndpoint, type OfEndpoint } from './with-endpoint.js';

/** An event to try a script on. */
interface Sample {
  label: string;
  source: { event_id: string } | { type: string };
}

const PING_SAMPLE: Sample = { label: PING, source: { type: PING } };

export default function Transform(): ReactNode {
  const { seesPayloads } = useSession();
  return (
    <WithEndpoint hasForms>
      {({ webhook }) => (
        <Page
          title="Transform"
          back={{ to: to.endpoint(webhook.id), label: addressOf(webhook.url) }}
          about="A script can change what this endpoint gets. Saving it applies to new events, and nothing is sent from here."
        >
          {seesPayloads ? <TransformForm webhook={webhook} /> : <Hidden what="The script" />}
        </Page>
      )}
    </WithEndpoint>
  );
}

function TransformForm({ webhook }: OfEndpoint): ReactNode {
  const edit = useEndpointEdit(webhook, {
    valuesOf: ({ transform }) => ({ transform: transform ?? '' }),
    bodyOf: ({ transform }) => ({ transform: transform?.trim() ? transform : null }),
  });
  const { samples, failed } = useSamples({ webhook });
  const [chosen, setChosen] = useState<string>();
  const { label, source } = samples.find((sample) => sample.label === chosen) ?? samples[0] ?? PING_SAMPLE;

  return (
    <SettingsForm edit={edit}>
      <ScriptEditor
        label="Script"
        description={`JavaScript. Its handler may replace webhook.payload${webhook.destination ? '' : ', add to webhook.headers'} or set webhook.cancel. Leave it empty to send events as they are.`}
        value={edit.values.transform}
        onChange={(transform) => edit.set({ transform })}
        error={faultIn(edit.save.error, 'transform')}
        trial={{
          key: [webhook.id, webhook.format, webhook.api_version, source],
          run: async (transform, signal) => {
            const body = { webhook_id: webhook.id, transform, ...source };
            return (await api().post('/api/transform-preview', { body, signal })).data;
          },
        }}
      >
        <NativeSelect
          label="Try it on"
          description={webhook.filter && "The endpoint's filter is not applied here."}
          data={samples.map((sample) => sample.label)}
          value={label}
          onChange={({ target }) => setChosen(target.value)}
        />
        {failed && <Loaded query={failed}>{() => null}</Loaded>}
      </ScriptEditor>
    </SettingsForm>
  );
}

/** The latest events of the endpoint's types, then a ping and the catalogue's examples. */
function useSamples({ webhook: { tenant, events } }: OfEndpoint): {
  samples: Sample[];
  failed?: UseQueryResult;
} {
  const types = useAll('/api/event-types');
  const recent = useQuery({
    queryKey: ['recent events', tenant, events],
    queryFn: ({ signal }) =>
      api().post('/api/webhook-preview', { body: { tenant, events, types: typesToSearch(events) }, signal }),
  });
  const latest = (recent.data?.data ?? [])
    .filter(({ matches }) => matches)
    .map(({ id, type }) => ({ label: `${type} · ${id}`, source: { event_id: id } }));
  const examples = (types.data ?? [])
    .filter(({ example_json, visibility }) => example_json && visibility !== 'internal')
    .map(({ name }) => ({ label: `Example of ${name}`, source: { type: name } }));
  return {
    samples: [...latest, PING_SAMPLE, ...examples],
    failed: [recent, types].find(({ error }) => error),
  };
}
