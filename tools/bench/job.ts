import { fileURLToPath } from 'node:url';
import { execaNode } from 'execa';
import type { Plan, Route, StudyPlan } from './scenarios.js';

/** How to reach a running `hookline serve`. */
export interface Service {
  pid: number;
  url: string;
  adminKey: string;
  brokers: string[];
  sourceTopic: string;
  environment: Record<string, string>;
}

/** What a study can ask to have done to its service. The reply describes the service afterwards. */
export interface ServiceControl {
  stop(): Promise<Service>;
  start(): Promise<Service>;
}

/** In PEM. */
export interface Identity {
  key: string;
  cert: string;
}

export interface Job {
  plan: Plan;
  route: Route;
  /** Every route but `wire` needs one. */
  service?: Service;
  /** With one, the receiver speaks TLS. */
  identity?: Identity;
  settleMs: number;
  deadlineMs: number;
}

export interface Result {
  /** Deliveries a second, from the first publish to the last receipt. */
  perSecond: number;
  /** From publish to receipt. Null when that share of the deliveries never arrived. */
  p50Ms: number | null;
  p99Ms: number | null;
  /** The CPU time of everything else on the machine, over the publisher's and receiver's. That cancels the machine's drift. */
  cost: number | null;
  /** Of all cores. */
  idlePercent: number;
  /** CPU time per delivery, of the whole machine and of the serve process. */
  machineCpuUs: number | null;
  serveCpuUs: number | null;
  servePeakMiB: number | null;
  missing: number;
  repeated: number;
  /** Deliveries that came before the one ahead of them in their key. */
  outOfOrder: number;
  phase: 'warm-up' | 'measured';
}

/** What one delivery costs the servers. A server's CPU time is null unless it runs on this machine. */
export interface ServerCosts {
  postgresCpuUs: number | null;
  kafkaCpuUs: number | null;
  databaseBytes: number;
  walBytes: number;
}

export type ScenarioResult = Result & Partial<ServerCosts>;

/** One part of a study, by its place in the catalogue. */
export interface StudyJob extends Job {
  study: string;
  part: number;
  plan: StudyPlan;
  nodeFlags: string[];
  service: Service;
}

/** By label. Null where there was nothing to measure. */
export type Figures = Record<string, number | null>;

export interface Findings {
  figures: Figures;
  /** Figures that come in rows, by each row's label. */
  rows: Record<string, Figures>;
  /** Why the figures can't be trusted, or which of a study's own limits was broken. */
  faults: string[];
}

export function runJob(job: Job, signal: AbortSignal): Promise<ScenarioResult> {
  return runApart('load/main.js', job, signal);
}

export function runStudyJob(job: StudyJob, signal: AbortSignal, control: ServiceControl): Promise<Findings> {
  return runApart('studies/main.js', job, signal, control);
}

/** Runs the publisher and the receiver in a process of their own, so that no run warms up the next. */
async function runApart<Outcome>(
  program: string,
  job: Job,
  cancelSignal: AbortSignal,
  control?: ServiceControl,
): Promise<Outcome> {
  const path = fileURLToPath(new URL(program, import.meta.url));
  const child = execaNode(path, { ipcInput: job, stderr: 'inherit', cancelSignal });
  for await (const message of child.getEachMessage()) {
    if (control && (message === 'stop' || message === 'start')) {
      await child.sendMessage(await control[message]());
    }
  }
  return (await child).ipcOutput.at(-1) as Outcome;
}

export function hasFailed({ missing, repeated, outOfOrder }: Result): boolean {
  return missing > 0 || repeated > 0 || outOfOrder > 0;
}
