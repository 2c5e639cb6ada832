import type { NoticeKind } from '#core';
import type { Notice } from '#store';

const MOST_EVENTS_LISTED = 20;

/** Plain text. It names the URL without its query, which often holds a token. */
export function emailOf(notice: Notice): { subject: string; text: string } {
  const { host, origin, pathname } = new URL(notice.url);
  const { eventCount, eventIds, lastError } = notice;
  const unlisted = eventCount - MOST_EVENTS_LISTED;
  const wording: Record<NoticeKind, [subject: string, ...paragraphs: string[]]> = {
    failing: [
      `Webhooks to ${host} are failing`,
      `Every request to your endpoint has failed since ${(notice.since ?? notice.createdAt).toUTCString()}.`,
      'Events are being kept and tried again. You will get one more email when the endpoint recovers or is disabled.',
    ],
    recovered: [
      `Webhooks to ${host} are arriving again`,
      'Your endpoint accepts requests again, and the events that were waiting are being sent.',
      'Any that were given up in the meantime are kept as dead letters, which can be replayed.',
    ],
    disabled: [
      `Webhooks to ${host} have been turned off`,
      notice.disabledReason === 'gone'
        ? 'Your endpoint answered 410 Gone.'
        : 'Your endpoint has failed for too long.',
      'It gets no events now. Once it is mended, enable it and recover the events that it missed.',
    ],
    dead: [
      `${eventCount} ${eventCount === 1 ? 'webhook' : 'webhooks'} to ${host} could not be delivered`,
      'These events will not be tried again unless they are replayed:',
      [...eventIds.slice(0, MOST_EVENTS_LISTED), ...(unlisted > 0 ? [`and ${unlisted} more`] : [])].join(
        '\n',
      ),
      'If more fail within a day, you will not be emailed of those.',
    ],
  };
  const [subject, ...paragraphs] = wording[notice.kind];
  const facts = [`Endpoint: ${origin}${pathname}`, `Webhook: ${notice.webhookId}`];
  if (lastError) facts.push(`Last error: ${lastError}`);
  return { subject, text: `${[...paragraphs, facts.join('\n')].join('\n\n')}\n` };
}
