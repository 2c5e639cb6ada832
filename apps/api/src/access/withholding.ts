// The role `support` gets only what a route, and each field of its response, says that it may have.
import type { CallHandler, ExecutionContext, NestInterceptor } from '@nestjs/common';
import { map, type Observable } from 'rxjs';
import type { CalledRequest } from './caller.js';

/** Stands for text that is withheld. */
export const HIDDEN = '[hidden]';

type Withhold<Value> = (value: Value) => Value;

/** What `support` gets of a response. `shown` is for one that can hold no payload, response or secret. */
export type SupportView = 'shown' | ((response: never) => unknown);

type Decisions<Item> = {
  [Field in keyof Required<Item>]: 'shown' | ((value: Item[Field], item: Item) => Item[Field]);
};

/** A field that is added to the item does not compile until it is decided here, and is left out until then. */
export function byField<Item extends object>(decisions: Decisions<Item>): Withhold<Item> {
  const fields = Object.keys(decisions) as (keyof Item)[];
  return (item) => {
    const view = {} as Item;
    for (const field of fields) {
      const decision = decisions[field];
      view[field] = decision === 'shown' ? item[field] : decision(item[field], item);
    }
    return view;
  };
}

export function shown<Field extends string>(...fields: Field[]): Record<Field, 'shown'> {
  return Object.fromEntries(fields.map((field) => [field, 'shown'])) as Record<Field, 'shown'>;
}

/** Null stays null, so that a caller can tell whether there is anything. */
export function hidden<Text extends string | null>(text: Text): Text | string {
  return text === null ? text : HIDDEN;
}

export function ofResource<Item>(withhold: Withhold<Item>): Withhold<{ data: Item }> {
  return ({ data }) => ({ data: withhold(data) });
}

export function ofPage<Item>(withhold: Withhold<Item>): Withhold<{ data: Item[]; next_cursor: unknown }> {
  return ({ data, next_cursor }) => ({ data: data.map(withhold), next_cursor });
}

export class WithholdingInterceptor implements NestInterceptor {
  constructor(private readonly withhold: (response: never) => unknown) {}

  intercept(context: ExecutionContext, next: CallHandler<never>): Observable<unknown> {
    const { caller } = context.switchToHttp().getRequest<CalledRequest>();
    return caller.key.role === 'support' ? next.handle().pipe(map(this.withhold)) : next.handle();
  }
}
