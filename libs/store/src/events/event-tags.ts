// `event_tags` has a row for each tag of each event, in the order that a search wants. A trigger adds them. It holds
// hashes, so that a job can find a person's events without keeping their tag.

const hashesOf = (tags: string): string => `SELECT sha256(convert_to(unnest(${tags}), 'UTF8'))`;

/** SQL for whether a row's `tags` have the one with this hash, in hex. */
export function hasTag(sha256: string): string {
  return `decode(${sha256}, 'hex') IN (${hashesOf('tags')})`;
}

/** SQL for the `seq` of each event that has the tag with this hash, in hex. More conditions may follow. */
export function seqsWithTag(sha256: string): string {
  return `SELECT seq FROM event_tags WHERE tag_sha256 = decode(${sha256}, 'hex')`;
}

/** SQL that removes the rows of some events. It looks each one up, where a join could read the whole table. */
export function freeTags(events: string): string {
  return `DELETE FROM event_tags WHERE ctid = ANY (ARRAY(
    SELECT (SELECT ctid FROM event_tags WHERE tag_sha256 = tag.hash AND seq = event.seq)
    FROM ${events} AS event, LATERAL (${hashesOf('event.tags')}) AS tag (hash) WHERE event.tags IS NOT NULL
  ))`;
}
