import { itemOf, itemsOf, jsonListIn, jsonListOf, splitAtCommas, type ListField } from '../event/audience.js';
import { agreed, type Found, type Written } from '../event/field-names.js';
import { Unreadable } from '../event/invalid-event.js';
import type { Location } from './location.js';
import type { RecordView } from './record-view.js';

/** A place of a list field. With a label, the item `cus_9` becomes `customer:cus_9`. */
export type ListPlace = Location & { label?: string };

/** Joins what stands at all the places. Nulls and empty texts are left out, but a record must have some tenant. */
export function joinedList(view: RecordView, field: ListField, places: ListPlace[]): Written | undefined {
  if (places.length === 0) return undefined;
  const items = places.flatMap((place) =>
    itemsAt(view, field, place)
      .filter((item) => item !== null && item !== '')
      .map((item) => (place.label && typeof item === 'string' ? `${place.label}:${item}` : item)),
  );
  if (items.length === 0 && field === 'tenants') {
    const written = places.map((place) => place.written).join(' or ');
    throw Unreadable.inField(field, `is missing: there is nothing at ${written}`);
  }
  return { name: field, found: jsonListOf([...new Set(items)]) };
}

function itemsAt(view: RecordView, field: ListField, place: Location): unknown[] {
  const found = foundAt(view, place);
  if (found === undefined) return [];
  const list = jsonListIn(found);
  if (list) return itemsOf(list);
  if (typeof found !== 'string') return [itemOf(found)];
  if (place.in !== 'header') return [found];
  // A tenant's name can have a comma, and its parts could be the names of others.
  if (field === 'tenants' && found.includes(',')) {
    throw Unreadable.inField(place.written, 'could be one tenant or several; write it as a JSON list');
  }
  return splitAtCommas(found);
}

/** A header that is given twice with two values is refused, since taking the last would lose the other's items. */
function foundAt(view: RecordView, place: Location): Found | undefined {
  return place.in === 'header' ? agreed(view.headersNamed(place.name))?.found : view.find(place);
}
