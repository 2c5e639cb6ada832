import { useState } from 'react';
import { EditConflict, changesOf, compare, isSame, type Merges } from '../api/edits.js';
import { statusOf } from '../api/problems.js';
import { useChange, type Change } from '../api/queries.js';
import { useFields, type Fields } from './use-fields.js';

/** Someone else can write between the read and the write. The form then reads and compares again. */
const MOST_TRIES = 3;

export interface Editable<Resource, Values> {
  /** The form's fields, under the names that the API gives them. */
  valuesOf: (resource: Resource) => Values;
  read: () => Promise<{ data: Resource }>;
  /** Sends the fields that were changed, with the `etag` of `latest` as `ifMatch`. */
  write: (changes: Partial<Values>, latest: Resource) => Promise<{ data: Resource }>;
  merges?: Merges<Values>;
  onSaved?: () => unknown;
}

export interface Edit<Values> extends Fields<Values> {
  /** The values before anything was typed. */
  opened: Values;
  save: Change;
  isSaved: boolean;
}

/** The fields of something that others may be changing too. Saving never overwrites their work unseen. */
export function useEdit<Resource, Values extends object>(
  resource: Resource,
  { valuesOf, read, write, merges, onSaved }: Editable<Resource, Values>,
): Edit<Values> {
  const [opened, setOpened] = useState(() => valuesOf(resource));
  const fields = useFields(opened);
  const mine = fields.values;

  const store = async (triesLeft: number): Promise<Values> => {
    try {
      const { data: latest } = await read();
      const theirs = valuesOf(latest);
      const { changes, clashes } = compare({ opened, mine, theirs }, merges);
      if (Object.keys(clashes).length > 0) {
        // These have been seen now, so the next save replaces them.
        setOpened({ ...opened, ...clashes });
        throw EditConflict.changed(clashes);
      }
      return Object.keys(changes).length > 0 ? valuesOf((await write(changes, latest)).data) : theirs;
    } catch (error) {
      const status = statusOf(error as Error);
      if (status === 412 && triesLeft > 1) return store(triesLeft - 1);
      throw status === 404 ? EditConflict.deleted() : error;
    }
  };

  const save = useChange(async () => {
    const stored = await store(MOST_TRIES);
    setOpened(stored);
    // What was typed during the save stays.
    fields.set((typed) => ({ ...stored, ...changesOf(mine, typed) }));
  }, onSaved);
  return { ...fields, opened, save, isSaved: save.isSuccess && isSame(opened, mine) };
}
