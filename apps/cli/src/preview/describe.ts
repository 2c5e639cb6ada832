import { groupBy } from '#core';
import { counted } from '../terminal/words.js';
import type { Preview } from './preview.js';

const SHOWN_CHARACTERS = 500;

export function describePreviews(previews: Preview[]): string {
  return [...previews.map(describe), ...unmatchedIn(previews), summaryOf(previews)].join('\n\n');
}

/** A place that only some records lack is ordinary. One that they all lack is probably misspelt. */
export function unmatchedIn(previews: Preview[]): string[] {
  return [...groupBy(previews, ({ mapping }) => mapping)].flatMap(([mapping, group]) => {
    const [first = [], ...others] = group.flatMap(({ unmatched }) => (unmatched ? [unmatched] : []));
    const places = first.filter((place) => others.every((unmatched) => unmatched.includes(place)));
    const records = mapping === undefined ? 'any record' : `any record of ${mapping}`;
    return places.length > 0 ? `These places matched nothing in ${records}: ${places.join(', ')}` : [];
  });
}

function summaryOf(previews: Preview[]): string {
  if (previews.length === 0) return 'The topic holds no records.';
  const count = (wanted: Preview['result']): number =>
    previews.filter(({ result }) => result === wanted).length;
  return `${counted(count('event'), 'event')}, ${count('rejected')} rejected, ${count('skipped')} skipped. Nothing was sent.`;
}

function describe(preview: Preview): string {
  const place = `partition ${preview.partition}, offset ${preview.offset}`;
  if (preview.result === 'skipped') return `${place}: skipped: ${preview.reason}`;
  if (preview.result === 'rejected') {
    const headers = Object.entries(preview.headers).map(([name, text]) => [`header.${name}`, text] as const);
    const places = ['it has', preview.places?.length ? preview.places.join(', ') : null] as const;
    const parts = [
      ['key', preview.key] as const,
      ...headers,
      ['value', preview.value] as const,
      places,
    ].flatMap(([name, text]) =>
      text === null
        ? []
        : `  ${name}: ${text.slice(0, SHOWN_CHARACTERS)}${text.length > SHOWN_CHARACTERS ? '…' : ''}`,
    );
    return [`${place}: rejected: ${preview.reason}`, ...parts].join('\n');
  }
  const { type, tenant, tenants, channels, tags, deliver_at, key, webhooks, payload } = preview;
  const facts = [
    `${type} for ${tenants ? `tenants ${tenants.join(' and ')}` : `tenant ${tenant}`}`,
    key === null ? [] : `key ${key}`,
    channels ? `channels ${channels.join(' and ')}` : [],
    tags ? `tags ${tags.join(' and ')}` : [],
    deliver_at ? `not before ${deliver_at}` : [],
    webhooks === undefined ? [] : `matches ${counted(webhooks, 'webhook')}`,
  ];
  return `${place}: ${facts.flat().join(', ')}\n${payload}`;
}
