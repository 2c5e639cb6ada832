import { lazy, type ComponentType, type ReactNode } from 'react';
import { Navigate, Route, Routes } from 'react-router';
import { Empty } from '../parts/loaded.js';
import { Page } from '../parts/page.js';
import { useSession } from '../session/session.js';
import { Shell } from '../shell/shell.js';

const FOR_ALL: Record<string, ComponentType> = {
  endpoints: lazy(() => import('./endpoints/endpoints.js')),
  'endpoints/new': lazy(() => import('./endpoints/new-endpoint.js')),
  'endpoints/:id': lazy(() => import('./endpoints/endpoint.js')),
  'endpoints/:id/settings': lazy(() => import('./endpoints/settings.js')),
  deliveries: lazy(() => import('./deliveries/deliveries.js')),
  'deliveries/one': lazy(() => import('./deliveries/delivery.js')),
  events: lazy(() => import('./events/events.js')),
  'events/one': lazy(() => import('./events/event.js')),
  'dead-letters': lazy(() => import('./dead-letters/dead-letters.js')),
  'event-types': lazy(() => import('./event-types/event-types.js')),
};

const FOR_OPERATORS: Record<string, ComponentType> = {
  ...FOR_ALL,
  pipeline: lazy(() => import('./pipeline/pipeline.js')),
  attention: lazy(() => import('./endpoints/attention.js')),
  search: lazy(() => import('./search/search.js')),
  rejected: lazy(() => import('./rejected/rejected-records.js')),
  'rejected/:id': lazy(() => import('./rejected/rejected-record.js')),
  tenants: lazy(() => import('./tenants/tenants.js')),
  'tenants/one': lazy(() => import('./tenants/tenant.js')),
  keys: lazy(() => import('./access/keys.js')),
  audit: lazy(() => import('./access/audit.js')),
  reference: lazy(() => import('./reference/reference.js')),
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
