import { useSyncExternalStore, type ReactNode } from 'react';
import { NOTHING, exactTime, timeFrom } from '../text/format.js';

const clock = new EventTarget();
setInterval(() => clock.dispatchEvent(new Event('tick')), 1000);

function onTick(listener: () => void): () => void {
  clock.addEventListener('tick', listener);
  return () => clock.removeEventListener('tick', listener);
}

/** Such as "3 min ago", kept current. */
export function Time({ of: time }: { of: string | null }): ReactNode {
  const text = useSyncExternalStore(onTick, () => time && timeFrom(Date.now(), time));
  if (!time) return NOTHING;
  return (
    <time dateTime={time} title={exactTime(time)}>
      {text}
    </time>
  );
}

/** A time to come. A screen that has not been read again since it passed says "now". */
export function DueTime({ of: time }: { of: string }): ReactNode {
  const hasPassed = useSyncExternalStore(onTick, () => Date.parse(time) <= Date.now());
  return hasPassed ? 'now' : <Time of={time} />;
}

export function ExactTime({ of: time }: { of: string }): ReactNode {
  return (
    <>
      {exactTime(time)}{' '}
      <span className="muted">
        · <Time of={time} />
      </span>
    </>
  );
}
