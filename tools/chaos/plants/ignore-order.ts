// Forgets each event's key, so no delivery waits for an earlier one.
import { InvalidEvent } from '#core';
import { replaceAccept } from './replace-accept.js';

replaceAccept((batch, accept) => {
  for (const arrival of batch) {
    if (arrival.content && !(arrival.content instanceof InvalidEvent)) arrival.content.key = null;
    arrival.routes = undefined;
  }
  return accept(batch);
});
