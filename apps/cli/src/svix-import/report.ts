import { counted, oneLine, paragraphs, section, sentence } from '../terminal/words.js';

type Outcome = 'created' | 'updated' | 'unchanged' | 'refused';

/** What an entry is about. `webhook` is Hookline's id and the rest are Svix's. With none, it is the whole environment. */
export interface Subject {
  event_type?: string;
  application?: string;
  endpoint?: string;
  webhook?: string;
}

type Entry = Subject & { detail: string };

const zeroCounts = (): Record<Outcome, number> => ({ created: 0, updated: 0, unchanged: 0, refused: 0 });

/** What an import did, as `--json` prints it. */
export class Report {
  readonly event_types = zeroCounts();
  readonly applications = zeroCounts();
  /** `disabled` and `deleted` are those that Svix no longer has. */
  readonly endpoints = { ...zeroCounts(), disabled: 0, deleted: 0 };
  readonly notes: Entry[] = [];
  readonly not_carried: Entry[] = [];
  finished = false;

  constructor(readonly dry_run: boolean) {}

  /** Records a difference from Svix that the operator has to fix. */
  notCarried(subject: Subject, detail: string): void {
    this.not_carried.push({ ...subject, detail: sentence(detail) });
  }

  note(subject: Subject, detail: string): void {
    this.notes.push({ ...subject, detail: sentence(detail) });
  }

  describe(): string {
    const counts = Object.entries({
      'Event types': this.event_types,
      Applications: this.applications,
      Endpoints: this.endpoints,
    }).map(([kind, numbers]) => `${kind}: ${describeCounts(numbers)}.`);
    return paragraphs(
      this.dry_run && 'A dry run, which changed nothing. This is what a real one would report.',
      counts.join('\n'),
      section('Notes', linesOf(this.notes)),
      section(`Not carried over: ${counted(this.not_carried.length, 'thing')}`, linesOf(this.not_carried)),
      !this.finished && 'The import stopped before its end. It is safe to run it again.',
    );
  }
}

function describeCounts(counts: Record<string, number>): string {
  const some = Object.entries(counts).filter(([, count]) => count > 0);
  return some.map(([outcome, count]) => `${count.toLocaleString('en')} ${outcome}`).join(', ') || 'none';
}

/** Sorted, since applications are imported several at a time. */
function linesOf(entries: Entry[]): string {
  const lines = entries.map(({ event_type, application, endpoint, webhook, detail }) => {
    const names = [event_type, application, endpoint, webhook && `(${webhook})`].filter(Boolean);
    return oneLine(`${names.join(' ') || 'Svix'}: ${detail}`);
  });
  return lines.sort().join('\n');
}
