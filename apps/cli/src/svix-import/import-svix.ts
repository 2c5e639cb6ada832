import { baseUrlOf, checkFitsHeader, secret, type Address, type Context } from '../client/connection.js';
import { EXIT, Failure, UsageError } from '../client/exit-code.js';
import { confirm, type ConfirmOptions } from '../terminal/confirm.js';
import { printResult } from '../terminal/output.js';
import { withProgress, type Progress } from '../terminal/progress.js';
import { counted } from '../terminal/words.js';
import { Tenants, type Target } from './applications.js';
import { disableAll } from './deleted-endpoints.js';
import { importEndpoints } from './endpoints.js';
import { importEventType } from './event-types.js';
import type { ImportRun } from './import-run.js';
import { CallFailure, Retrier, RetryingClient } from './retrier.js';
import { Report } from './report.js';
import { SvixApi } from './svix-api.js';
import { SvixSource, type Application } from './svix-source.js';

/** As many as Hookline works on at once for an operator's key. */
const AT_ONCE = 4;

interface ImportOptions extends ConfirmOptions {
  dryRun?: boolean;
  prune?: boolean;
  environment?: string;
}

export async function importSvix(context: Context, svixUrl: string, options: ImportOptions): Promise<void> {
  const { dryRun = false, prune = false, environment } = options;
  const source = addressOf(svixUrl, context.address);
  if (prune && !dryRun) await confirm(options, 'Delete the imported endpoints that Svix no longer has?');
  const report = new Report(dryRun);
  const work = { label: dryRun ? 'Checking' : 'Importing', ifInterrupted: () => report.describe() };
  let hasStarted = false as boolean;
  try {
    await withProgress(work, async (progress) => {
      const retrier = new Retrier('Hookline', progress.note);
      const run: ImportRun = {
        svix: new SvixSource(new SvixApi('Svix', source, new Retrier('Svix', progress.note))),
        api: new RetryingClient(context.address, retrier),
        v1: new SvixApi('Hookline', context.address, retrier),
        owner: environment === undefined ? 'import:svix' : `import:svix:${environment}`,
        report,
        dryRun,
        prune,
      };
      const found = await survey(run);
      hasStarted = true;
      await importAll(run, found, progress);
    });
    report.finished = true;
  } finally {
    if (hasStarted) printResult(context, report, report.describe());
  }
  if (report.not_carried.length > 0) process.exitCode = EXIT.failed;
}

function addressOf(svixUrl: string, hookline: Address): Address {
  const url = baseUrlOf(svixUrl, 'Svix');
  if (url === hookline.url) throw new UsageError(`${url} is Hookline's own address. Give that of Svix.`);
  const key = secret('SVIX_AUTH_TOKEN')?.trim();
  if (!key) {
    throw new UsageError("Give Svix's token in SVIX_AUTH_TOKEN, or its file in SVIX_AUTH_TOKEN_FILE.");
  }
  checkFitsHeader("Svix's token", key);
  return { url, key };
}

interface Survey {
  tenants: Tenants;
  /** The applications whose endpoints earlier runs brought in, by their ids. */
  earlier: Map<string, Target>;
  total: number;
}

/** Reads both sides before anything is written. */
async function survey(run: ImportRun): Promise<Survey> {
  const tenants = await Tenants.read(run);
  const earlier = new Map<string, Target>();
  for await (const { tenant, managed_by } of run.api.list('/api/webhooks', { query: { limit: 250 } })) {
    const target = managed_by === run.owner && tenants.targetAt(tenant);
    if (target) earlier.set(target.application, target);
  }
  let total = 0;
  let isSameSvix = earlier.size === 0;
  for await (const { id } of run.svix.applications()) {
    total++;
    isSameSvix ||= earlier.has(id);
  }
  // With another environment's token, every endpoint that was imported would seem to be deleted.
  if (!isSameSvix) {
    throw new Failure(
      `Nothing was changed. An earlier import brought endpoints of ${counted(earlier.size, 'application')}, and this Svix has none of those. Check its address and token. To import another environment beside that one, name it with --environment.`,
    );
  }
  return { tenants, earlier, total };
}

async function importAll(
  run: ImportRun,
  { tenants, earlier, total }: Survey,
  progress: Progress,
): Promise<void> {
  const { svix, report } = run;
  progress.update(0, total);
  for (const endpoint of await svix.operationalWebhooks()) {
    report.notCarried(
      { endpoint },
      "It is an operational webhook. Subscribe to Hookline's notices in its place",
    );
  }
  await inParallel(svix.eventTypes(), (type) => importEventType(run, type));

  let done = 0;
  await inParallel(svix.applications(), async (application) => {
    earlier.delete(application.id);
    await importApplication(run, tenants, application);
    progress.update(++done, Math.max(done, total));
  });
  for (const target of earlier.values()) await disableAll(run, target);

  for (const feature of svix.forbidden) {
    report.notCarried({}, `It responds 403 when asked for ${feature}. If you use them, they are not carried`);
  }
}

async function importApplication(run: ImportRun, tenants: Tenants, application: Application): Promise<void> {
  const target = await tenants.import(application);
  if (!target) return;
  const subject = { application: application.id };
  try {
    await importEndpoints(run, target);
    for (const endpoint of await run.svix.destinationsOf(application.id)) {
      const detail =
        "It is a destination, such as a polling endpoint or a queue. Make it with a webhook's `destination`";
      run.report.notCarried({ ...subject, endpoint }, detail);
    }
  } catch (error) {
    // The application may have been deleted since it was listed.
    if (!(error instanceof CallFailure) || ![404, 500].includes(error.status)) throw error;
    run.report.notCarried(subject, `Its endpoints could not be read. ${error.message}`);
  }
}

/** After a failure no more items are started. It is thrown once those in progress have ended. */
async function inParallel<Item>(
  items: AsyncGenerator<Item, void>,
  work: (item: Item) => Promise<void>,
): Promise<void> {
  const worker = async (): Promise<void> => {
    for await (const item of items) await work(item);
  };
  for (const ending of await Promise.allSettled(Array.from({ length: AT_ONCE }, worker))) {
    if (ending.status === 'rejected') throw ending.reason;
  }
}
