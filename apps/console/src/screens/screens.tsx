import type { ComponentType, ReactNode } from 'react';
import { Navigate, Route, Routes } from 'react-router';
import { Empty, Loading } from '../parts/loaded.js';
import { onDemand } from '../parts/on-demand.js';
import { Page } from '../parts/page.js';
import { useSession } from '../session/session.js';
import { Shell } from '../shell/shell.js';
import { Audit } from './access/audit.js';
import { Keys } from './access/keys.js';
import { DeadLetters } from './dead-letters/dead-letters.js';
import { Deliveries } from './deliveries/deliveries.js';
import { Delivery } from './deliveries/delivery.js';
import { Attention } from './endpoints/attention.js';
import { Endpoint } from './endpoints/endpoint.js';
import { Endpoints } from './endpoints/endpoints.js';
import { EventTypes } from './event-types/event-types.js';
import { Event } from './events/event.js';
import { Events } from './events/events.js';
import { Pipeline } from './pipeline/pipeline.js';
import { RejectedRecord } from './rejected/rejected-record.js';
import { RejectedRecords } from './rejected/rejected-records.js';
import { Search } from './search/search.js';
import { Tenant } from './tenants/tenant.js';
import { Tenants } from './tenants/tenants.js';
import { Usage } from './usage/usage.js';

// The screens that are large and seldom the first are loaded when they are opened.
const FOR_ALL: Record<string, ComponentType> = {
  endpoints: Endpoints,
  'endpoints/new': onDemand('new-endpoint', () => import('./endpoints/new-endpoint.js'), <Loading />),
  'endpoints/:id': Endpoint,
  'endpoints/:id/settings': onDemand('settings', () => import('./endpoints/settings.js'), <Loading />),
  'endpoints/:id/transform': onDemand('transform', () => import('./endpoints/transform.js'), <Loading />),
  deliveries: Deliveries,
  'deliveries/one': Delivery,
  events: Events,
  'events/one': Event,
  'dead-letters': DeadLetters,
  'event-types': EventTypes,
};

const FOR_OPERATORS: Record<string, ComponentType> = {
  ...FOR_ALL,
  pipeline: Pipeline,
  attention: Attention,
  search: Search,
  rejected: RejectedRecords,
  'rejected/:id': RejectedRecord,
  tenants: Tenants,
  'tenants/one': Tenant,
  usage: Usage,
  keys: Keys,
  audit: Audit,
  reference: onDemand('reference', () => import('./reference/reference.js'), <Loading />),
};

export function Screens(): ReactNode {
  const { isOperator } = useSession();
  return (
    <Routes>
      <Route index element={<Navigate to={isOperator ? '/pipeline' : '/endpoints'} replace />} />
      <Route element={<Shell />}>
        {Object.entries(isOperator ? FOR_OPERATORS : FOR_ALL).map(([path, Screen]) => (
          <Route key={path} path={path} element={<Screen />} />
        ))}
        <Route
          path="*"
          element={
            <Page title="Not found">
              <Empty title="There is no such page">Choose one from the menu.</Empty>
            </Page>
          }
        />
      </Route>
    </Routes>
  );
}
