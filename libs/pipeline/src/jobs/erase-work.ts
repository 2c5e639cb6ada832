import { Endpoint, eraseEvents, nextTaggedToErase, nextToErase } from '#store';
import type { Work } from './work.js';

const DELIVERIES_PER_STEP = 10_000;

export const ERASE_WORK: Work = {
  plan: () => Promise.resolve({ endpoints: [0], after: 0 }),

  async roomFor(db, { tenant }) {
    const endpoints = await db.count(Endpoint, { where: { tenant: tenant ?? '' }, withDeleted: true });
    return Math.ceil(DELIVERIES_PER_STEP / endpoints);
  },

  async next(db, { tenant, selection, createdAt }, { cursor }, limit) {
    const wanted = {
      tenant: tenant ?? '',
      keySha256: selection.key_sha256,
      // Events are stamped by Postgres, whose clock may be ahead of the API's.
      until: new Date(Math.max(Date.parse(selection.until), createdAt.getTime())),
    };
    const step = { after: cursor, limit };
    const candidates = await (selection.tag_sha256
      ? nextTaggedToErase(db, { ...wanted, tagSha256: selection.tag_sha256 }, step)
      : nextToErase(db, wanted, step));
    return { candidates, isLast: candidates.length < limit };
  },

  async act(db, selected) {
    await eraseEvents(
      db,
      selected.map(({ event }) => event),
    );
    return selected.length;
  },
};
