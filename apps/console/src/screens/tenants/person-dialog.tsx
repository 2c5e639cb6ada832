import { Button, Text, TextInput } from '@mantine/core';
import { useDebouncedValue } from '@mantine/hooks';
import { useState, type ReactNode } from 'react';
import { api } from '../../api/client.js';
import { useChange } from '../../api/queries.js';
import type { Closable } from '../../parts/form.js';
import { Failure } from '../../parts/notice.js';
import { saveFile } from '../../parts/save-file.js';
import { BulkDialog, useCount } from '../dead-letters/bulk-dialog.js';

/** Exports or erases what a tenant's events hold on the person that a tag names. */
export function PersonDialog({ tenant, onClose }: Closable & { tenant: string }): ReactNode {
  const [typed, setTyped] = useState('');
  const tag = typed.trim();
  // Each count is a job, so none is made while the tag is being typed.
  const isSettled = useDebouncedValue(tag, 600)[0] === tag && tag !== '';
  const path = { tenant };
  const count = useCount(isSettled ? { tenant, tag } : undefined, () =>
    api().post('/api/tenants/{tenant}/erase-tag', { path, body: { tag, dry_run: true } }),
  );
  const save = useChange(() => saveExport(tenant, tag));
  return (
    <BulkDialog
      title="Export or erase a person"
      verb="Erase"
      label="Erase"
      count={count}
      obstacle={tag ? undefined : 'Type their tag.'}
      effect="Their deliveries and attempts go too, and so do rejected records with this tag. It cannot be undone."
      start={() => api().post('/api/tenants/{tenant}/erase-tag', { path, body: { tag } })}
      onClose={onClose}
    >
      <Text>A person is found by a whole tag of this tenant’s events, such as customer:cus_9.</Text>
      <TextInput label="Tag" data-autofocus value={typed} onChange={({ target }) => setTyped(target.value)} />
      <Button variant="default" disabled={!tag} loading={save.isPending} onClick={() => save.mutate()}>
        Download what is held on them
      </Button>
      <Failure error={save.error} />
    </BulkDialog>
  );
}

async function saveExport(tenant: string, tag: string): Promise<void> {
  const lines: Blob[] = [];
  const input = { path: { tenant }, query: { tag, limit: 250 } };
  for await (const item of api().list('/api/tenants/{tenant}/export-tag', input)) {
    lines.push(new Blob([JSON.stringify(item), '\n']));
  }
  saveFile('export.jsonl', new Blob(lines, { type: 'application/jsonl' }));
}
