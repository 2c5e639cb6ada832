import type { Schemas } from '#sdk';

export function describeGap({
  cause,
  first_offset,
  last_offset,
}: Pick<Schemas['SourceGap'], 'cause' | 'first_offset' | 'last_offset'>): string {
  const descriptions = {
    deleted: `offsets ${first_offset} to ${String(last_offset)} were removed unread`,
    truncated: `the log was cut back to offset ${first_offset}`,
    recreated: `the topic was made anew after it was read up to offset ${first_offset}`,
  };
  return descriptions[cause];
}
