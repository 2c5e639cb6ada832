import { useEffect, useState } from 'react';

const LOOK_EVERY_MS = 250;

export function isTableInUse(): boolean {
  return document.querySelector('tbody:hover, tbody :focus-visible') !== null;
}

/** Follows data that decides where rows are, but not while the pointer or the keyboard's focus is on a row. */
export function useHeld<Data>(latest: Data | undefined): Data | undefined {
  const [held, setHeld] = useState(latest);
  useEffect(() => {
    const follow = (): void =>
      setHeld((before) => (before !== undefined && isTableInUse() ? before : latest));
    follow();
    const timer = setInterval(follow, LOOK_EVERY_MS);
    return () => clearInterval(timer);
  }, [latest]);
  return held ?? latest;
}
