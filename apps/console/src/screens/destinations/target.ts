import type { BodyOf, Schemas } from '@hookline/sdk';

export type Destination = NonNullable<Schemas['Webhook']['destination']>;

/** Where an endpoint's events go: a URL, a queue or a bucket, or nowhere until they are pulled. */
export type TargetKind = 'url' | 'service' | 'pull';

/** As a form holds it. The URL is kept while a destination is chosen, so that choosing again loses nothing. */
export interface Target {
  url: string;
  destination: Destination | null;
}

export function kindOf({ destination }: Pick<Target, 'destination'>): TargetKind {
  if (!destination) return 'url';
  return destination.type === 'pull' ? 'pull' : 'service';
}

/** Leaves out blank fields and lines. The API checks the rest, and names the field at fault. */
export function destinationBody(typed: Destination): BodyOf<'post', '/api/webhooks'>['destination'] {
  const isFilled = (value: unknown): boolean => typeof value !== 'string' || value.trim() !== '';
  const fields = Object.entries(typed)
    .filter(([, value]) => isFilled(value))
    .map(([name, value]) => [name, Array.isArray(value) ? value.filter(isFilled) : value]);
  return Object.fromEntries(fields) as ReturnType<typeof destinationBody>;
}
