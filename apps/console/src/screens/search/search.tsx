import type { Schemas } from '@hookline/sdk';
import type { ReactNode } from 'react';
import { Navigate } from 'react-router';
import { useRows, type Rows } from '../../api/queries.js';
import { statusOf } from '../../api/problems.js';
import { Empty } from '../../parts/loaded.js';
import { Page, Section } from '../../parts/page.js';
import { to } from '../../parts/links.js';
import { TextLink } from '../../parts/text-link.js';
import { useTerms } from '../../parts/use-terms.js';
import { DeliveryTable } from '../deliveries/delivery-list.js';
import { EndpointTable } from '../endpoints/endpoint-table.js';
import { EventTable } from '../events/event-table.js';
import { TenantTable, useUnlistedTenant } from '../tenants/tenant-table.js';

const ENDPOINT_ID = /^(wh|ep)_[\da-f]{32}$/;

export function Search(): ReactNode {
  const [{ q }] = useTerms(['q']);
  if (q && ENDPOINT_ID.test(q)) return <Navigate to={to.endpoint(q)} replace />;
  return (
    <Page title={q ? `Results for “${q}”` : 'Search'}>
      {q ? (
        <Results q={q} />
      ) : (
        <Empty title="Type in the box above">
          An event’s id, tag or key, a tenant’s name or id, or part of a URL.
        </Empty>
      )}
    </Page>
  );
}

/** Text that could not be an id, such as a long URL, is refused as one. That is no result, and no error. */
function mayHaveAny({ data, error, hasNextPage }: Rows<unknown>): boolean {
  return data ? data.length > 0 || hasNextPage : statusOf(error) !== 400;
}

interface SubjectProps {
  term: 'tag' | 'key';
  q: string;
  events: Rows<Schemas['Event']>;
}

/** The events that have a tag or a key, and what became of them. */
function Subject({ term, q, events }: SubjectProps): ReactNode {
  const deliveries = useRows('/api/deliveries', { [term]: q, limit: 10 });
  const title = `Deliveries with this ${term}`;
  return (
    <>
      <Section title={`Events with this ${term}`}>
        <EventTable label={`Events with this ${term}`} rows={events} empty={null} />
      </Section>
      <Section title={title}>
        <DeliveryTable
          label={title}
          rows={deliveries}
          empty={<Empty title="No deliveries">Open an event to see why.</Empty>}
        />
      </Section>
    </>
  );
}

function Results({ q }: { q: string }): ReactNode {
  const events = useRows('/api/events', { id: q });
  const tagged = useRows('/api/events', { tag: q, limit: 10 });
  const keyed = useRows('/api/events', { key: q, limit: 10 });
  const tenants = useRows('/api/tenants', { search: q, limit: 10 });
  const endpoints = useRows('/api/webhooks', { url: q, limit: 10 });
  const unlisted = useUnlistedTenant(q);
  if (!unlisted && ![events, tagged, keyed, tenants, endpoints].some(mayHaveAny)) {
    return (
      <Empty
        title="Nothing was found"
        action={<TextLink to={to.rejected()}>Look among the rejected records</TextLink>}
      >
        An event is found by its whole id, tag or key, and a tenant that has only events by its whole id. An
        event that was published but is not here may have been rejected.
      </Empty>
    );
  }
  return (
    <>
      {unlisted}
      {mayHaveAny(events) && (
        <Section title="Events">
          <EventTable rows={events} empty={null} />
        </Section>
      )}
      {mayHaveAny(tagged) && <Subject term="tag" q={q} events={tagged} />}
      {mayHaveAny(keyed) && <Subject term="key" q={q} events={keyed} />}
      {mayHaveAny(tenants) && (
        <Section title="Tenants">
          <TenantTable rows={tenants} empty={null} />
        </Section>
      )}
      {mayHaveAny(endpoints) && (
        <Section title="Endpoints">
          <EndpointTable label="Endpoints" rows={endpoints} empty={null} />
        </Section>
      )}
    </>
  );
}
