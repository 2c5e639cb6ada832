import type { AdminClient } from '#sdk';
import type { Report } from './report.js';
import type { SvixApi } from './svix-api.js';
import type { SvixSource } from './svix-source.js';

/** What the parts of one import share. */
export interface ImportRun {
  svix: SvixSource;
  api: AdminClient;
  /** Hookline's own `/api/v1`. */
  v1: SvixApi;
  report: Report;
  /** The `managed_by` of the webhooks that came from this environment. */
  owner: string;
  dryRun: boolean;
  prune: boolean;
}
