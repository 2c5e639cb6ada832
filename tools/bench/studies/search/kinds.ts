import { someOf } from './chance.js';
import { ROUTES, type Route } from './routes.js';
import type { Subjects } from './subjects.js';
import { pageSize, tag, tenant, webhookId, type Query, type Term } from './terms.js';

export interface Call {
  path: string;
  query: Query;
  /** Whose key makes it. The admin's if left out. */
  tenant?: string;
}

/** Calls that are timed together. */
export interface Kind {
  label: string;
  route: Route;
  /** Whether an index answers it, so that it should not end early. */
  isDirect: boolean;
  draw: (subjects: Subjects) => Call;
}

export const KINDS: Kind[] = ROUTES.flatMap((route) => [
  ...kindsOf(route, false),
  ...(route.isForOperator ? [] : kindsOf(route, true)),
]);

function kindsOf(route: Route, isBound: boolean): Kind[] {
  const terms = Object.entries(route.terms ?? {}).filter(
    ([, term]) => !isBound || (term !== tenant && term !== tag),
  );
  // A tenant's key and an id in the path each narrow a search, as a term does.
  const isNarrowed = isBound || route.pathOf !== undefined;
  const kind = (name: string, isDirect: boolean, choose: () => Term[]): Kind => ({
    label: [route.name, name, isBound && "tenant's key"].filter(Boolean).join(', '),
    route,
    isDirect,
    draw: (subjects) => drawCall(route, choose(), isBound, subjects),
  });
  const mix = (): Term[] => someOf(terms, 2).map(([, term]) => term);
  return [
    kind('', true, () => []),
    ...terms.map(([name, term]) => kind(`by ${name}`, !isNarrowed, () => [term])),
    ...Object.entries(route.unindexed ?? {}).map(([name, term]) => kind(`by ${name}`, false, () => [term])),
    ...(terms.length > 1 ? [kind('mixed', false, mix)] : []),
  ];
}

function drawCall(route: Route, terms: Term[], isBound: boolean, subjects: Subjects): Call {
  const subject = route.subjectOf?.(subjects) ?? subjects.any();
  const query: Query = {};
  for (const term of route.always ?? [pageSize]) Object.assign(query, term(subject));
  for (const term of terms) Object.assign(query, term(term === webhookId ? subject : subjects.like(subject)));
  // With another tenant, the webhook would not be found.
  if (query.webhook_id && query.tenant) query.tenant = subject.tenant;
  return {
    path: `/api/${route.pathOf?.(subject) ?? route.name}`,
    query,
    tenant: isBound ? subject.tenant : undefined,
  };
}
