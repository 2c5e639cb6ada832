import type { IndexDefinition } from '../sql/concurrent-index.js';

/** The schema that the migrations in `MIGRATIONS` make together. */
export const BASELINE_VERSION = 1;

/** A migration that runs while Hookline does. Each step commits by itself. */
export interface OnlineMigration {
  /** The schema version that it makes: one more than the one before. */
  version: number;
  name: string;
  /** Set it to remove or tighten something. Code that was written for an older schema version then refuses to run. */
  usableFrom?: number;
  steps: Step[];
}

export type Step = AlterStep | BackfillStep | IndexStep | ValidateStep;

/** Statements that change only the catalog, in one transaction. */
export interface AlterStep {
  kind: 'alter';
  sql: string;
}

/** An UPDATE in batches. It may miss rows that are written or moved meanwhile. */
export interface BackfillStep {
  kind: 'backfill';
  table: string;
  /** An integer column that leads an index. */
  key: string;
  set: string;
  where: string;
}

export interface IndexStep extends IndexDefinition {
  kind: 'index';
}

/** Checks the stored rows against a constraint that was added as NOT VALID. */
export interface ValidateStep {
  kind: 'validate';
  table: string;
  constraint: string;
}

/** Receives a migration's progress, as sentences for an operator. */
export type Progress = (message: string) => void;
