import type { Entry, Episode, Ledger, Repeat } from './ledger.js';

// Each check gives a line for everything that breaks it.

export function isMissing({ acknowledged, deliveries }: Entry): boolean {
  return acknowledged !== undefined && deliveries.some(({ takenAt }) => takenAt === undefined);
}

/** A record that was deleted unread is left to the check of gaps. */
export function lost(ledger: Ledger): string[] {
  return ledger.entries
    .filter((entry) => isMissing(entry) && !entry.deletedFrom && !ledger.isExcused(entry))
    .map(
      ({ id, route, acknowledged }) => `${id}, acknowledged over ${route} ${when(ledger, acknowledged?.at)}`,
    );
}

/** On an ordered endpoint, an event may first arrive only once the one before it has been given a 2xx. */
export function outOfOrder(ledger: Ledger): string[] {
  const lines: string[] = [];
  const latest = new Map<string, { id: string; takenAt: number }>();
  for (const entry of ledger.entries) {
    if (entry.key === undefined || ledger.isExcused(entry)) continue;
    for (const { endpoint, firstArrivedAt = Infinity, takenAt } of entry.deliveries) {
      if (!endpoint.ordered || takenAt === undefined) continue;
      const queue = `${endpoint.name}/${entry.key}`;
      const before = latest.get(queue);
      if (before && firstArrivedAt < before.takenAt) {
        lines.push(
          `${entry.id} overtook ${before.id} at ${queue}, over ${entry.route}, ${when(ledger, firstArrivedAt)}`,
        );
      }
      latest.set(queue, { id: entry.id, takenAt });
    }
  }
  return lines;
}

export function repeatsOf(ledger: Ledger, episode: Episode): Repeat[] {
  return ledger.repeats.filter(({ at }) => episodeAt(ledger, at) === episode);
}

export function unjustifiedRepeats(ledger: Ledger): string[] {
  const causeless = ledger.repeats.filter(({ entry: { savedAt = Infinity }, at }) => {
    const episode = episodeAt(ledger, at);
    return !episode || savedAt <= episode.startedAt;
  });
  const excessive = ledger.episodes.flatMap((episode) => {
    const repeats = repeatsOf(ledger, episode);
    const [first] = repeats;
    if (!first || repeats.length <= (episode.repeatsAllowed ?? Infinity)) return [];
    return `${repeats.length} repeats where ${String(episode.repeatsAllowed)} are allowed, from ${describe(ledger, first)}`;
  });
  return [...excessive, ...causeless.map((repeat) => `no fault explains ${describe(ledger, repeat)}`)];
}

export function slowRecoveries(ledger: Ledger, limitSeconds: number): string[] {
  return ledger.episodes
    .filter(({ recoverySeconds = 0 }) => recoverySeconds > limitSeconds)
    .map(
      ({ recoverySeconds = 0, startedAt }) => `${recoverySeconds.toFixed(1)} s ${when(ledger, startedAt)}`,
    );
}

function describe(ledger: Ledger, { entry, delivery, at }: Repeat): string {
  return `${entry.id} at ${delivery.endpoint.name}, taken ${when(ledger, delivery.takenAt)} and sent again ${when(ledger, at)}`;
}

function episodeAt({ episodes }: Ledger, time: number): Episode | undefined {
  return episodes.findLast(({ startedAt }) => startedAt <= time);
}

/** Names the fault and the time of day, so that the moment can be found in the logs. */
function when(ledger: Ledger, time = 0): string {
  const episode = episodeAt(ledger, time);
  const fault = episode
    ? `fault ${ledger.episodes.indexOf(episode) + 1}, ${episode.kind}`
    : 'before any fault';
  return `at ${new Date(performance.timeOrigin + time).toISOString()} (${fault})`;
}
