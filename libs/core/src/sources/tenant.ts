import { choose, FieldNames, textOf, type Candidate, type Written } from '../event/field-names.js';
import type { Json } from '../event/json.js';
import { withoutJsonQuotes, type RecordView } from './record-view.js';

const MEMBER_NAMES = new FieldNames({ tenant: ['tenant'] }, { tenant: ['tenant_id'] });
const HEADER_NAMES = new FieldNames(
  { tenant: ['tenant'] },
  { tenant: ['tenant_id', 'x-tenant', 'x-tenant-id', 'ce-tenant', 'ce-tenantid'] },
);

export function tenantsIn(json: Json, path: string): Candidate<'tenant'>[] {
  return MEMBER_NAMES.candidatesIn(json, path);
}

/** In every format a header can name the tenant too. If it were ignored, the default tenant would get the event. */
export function tenantOf(view: RecordView, inValue: Candidate<string>[]): Written | undefined {
  const inHeaders = view.headerCandidates(HEADER_NAMES);
  // Spring can write a header's text as JSON, whatever the value's format is.
  for (const header of inHeaders) header.found = withoutJsonQuotes(textOf(header.found));
  return choose(inHeaders.length > 0 ? [...inValue, ...inHeaders] : inValue, 'tenant');
}
