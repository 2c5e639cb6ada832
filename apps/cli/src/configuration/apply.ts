import { open, type FileHandle } from 'node:fs/promises';
import { millisecondsOf } from '#core';
import { HooklineError } from '#sdk';
import type { Context } from '../client/connection.js';
import { UsageError } from '../client/exit-code.js';
import { confirm, type ConfirmOptions } from '../terminal/confirm.js';
import { note, print, printResult } from '../terminal/output.js';
import { withProgress } from '../terminal/progress.js';
import { counted } from '../terminal/words.js';
import { readConfiguration, type ConfigurationFile } from './configuration-file.js';
import { describeChange, diffOf, titleOf } from './diff.js';
import { makeChange } from './make-change.js';
import { planChanges, type Change } from './plan.js';

interface ApplyOptions extends ConfirmOptions {
  dryRun?: boolean;
  prune?: boolean;
  saveSecrets?: string;
}

export async function applyConfiguration(
  context: Context,
  path: string,
  options: ApplyOptions,
): Promise<void> {
  const { dryRun = false, prune = false, saveSecrets } = options;
  const file = await readConfiguration(path);
  const { changes, remarks } = await planChanges(context.api, file, prune);
  const needSecrets = changes.filter(getsNewSecret);
  if (needSecrets[0]?.entry && saveSecrets === undefined) {
    const message = `${counted(needSecrets.length, 'new webhook')} from here on would get a signing secret that nobody knows; give each a secret, or give --save-secrets FILE`;
    if (dryRun) remarks.push(`${file.source.placeOf(needSecrets[0].entry.path)}: ${message}.`);
    else file.source.report(needSecrets[0].entry.path, message);
  }
  file.source.throwProblems();
  const shortened = changes.filter(shortensRetention);
  for (const change of shortened) {
    remarks.push(`The new retention of ${titleOf(change)} erases its older events, which cannot be undone.`);
  }

  if (!context.json) for (const change of changes) print(describeChange(change));
  for (const remark of remarks) note(remark);
  const count = (action: Change['action']): number => changes.filter((one) => one.action === action).length;
  const [created, updated, deleted] = [count('create'), count('update'), count('delete')];
  if (!dryRun) {
    if (deleted > 0) {
      await confirm(options, `Delete ${deleted}? A deleted webhook's open deliveries are cancelled.`);
    }
    if (shortened.length > 0) {
      await confirm(options, `Shorten the retention of ${counted(shortened.length, 'tenant')}?`);
    }
    const secrets =
      needSecrets.length > 0 && saveSecrets !== undefined ? await openSecrets(saveSecrets) : undefined;
    await makeChanges(context, file, changes, secrets).finally(() => secrets?.close());
    if (secrets) note(`Added ${counted(needSecrets.length, 'signing secret')} to ${saveSecrets}.`);
  }

  const summary = dryRun
    ? `Would create ${created}, update ${updated} and delete ${deleted}.`
    : `Created ${created}, updated ${updated} and deleted ${deleted}.`;
  const listed = changes.map((change) => ({
    action: change.action,
    kind: change.kind,
    title: titleOf(change),
    diff: diffOf(change),
  }));
  const result = { dry_run: dryRun, created, updated, deleted, changes: listed, remarks };
  printResult(context, result, changes.length > 0 ? summary : 'Nothing to change.');
}

/** An HMAC secret is shown only once. The public half of an Ed25519 key can be read at any time. */
function getsNewSecret({ action, kind, entry }: Change): boolean {
  return (
    action === 'create' && kind === 'webhook' && !entry.fields.secret && entry.fields.signature !== 'ed25519'
  );
}

function shortensRetention(change: Change): boolean {
  if (change.action !== 'update' || change.kind !== 'tenant') return false;
  const [before, after] = [change.stored.entry.retention, change.body.retention];
  if (typeof after !== 'string') return false;
  return typeof before !== 'string' || millisecondsOf(after.trim()) < millisecondsOf(before);
}

function openSecrets(path: string): Promise<FileHandle> {
  return open(path, 'a', 0o600).catch((error: unknown) => {
    throw new UsageError(`Cannot write ${path}: ${(error as Error).message}. Nothing was changed.`);
  });
}

/** One at a time, since Hookline takes one lock for them all, and so that a failure leaves a known part done. */
function makeChanges(
  { api }: Context,
  { source, owner }: ConfigurationFile,
  changes: Change[],
  secrets: FileHandle | undefined,
): Promise<void> {
  let done = 0;
  const whereItStopped = (): string =>
    `Stopped after ${done} of ${counted(changes.length, 'change')}. Applying the file again makes the rest.`;
  return withProgress({ label: 'Applying', ifInterrupted: whereItStopped }, async (progress) => {
    for (const change of changes) {
      try {
        const made = await makeChange(api, change, owner);
        if (made && getsNewSecret(change)) {
          const { id, tenant, external_id, url, secret } = made;
          await secrets?.appendFile(`${JSON.stringify({ id, tenant, external_id, url, secret })}\n`);
        }
        if (made?.verified === false) progress.note(`${made.id} gets no events until its URL is verified.`);
      } catch (error) {
        const place = change.entry ? `${source.placeOf(change.entry.path)}: ` : '';
        progress.note(`${place}could not ${change.action} ${titleOf(change)}. ${whereItStopped()}`);
        if (error instanceof HooklineError && error.status === 412) {
          progress.note('Look at --dry-run first, since that would undo what someone else has just done.');
        }
        throw error;
      }
      progress.update(++done, changes.length);
    }
  });
}
