import type { components, paths } from './api-types.js';

/** The API's named shapes, such as `Schemas['Webhook']`. */
export type Schemas = components['schemas'];

export type Method = 'get' | 'post' | 'put' | 'patch' | 'delete';

export type PathFor<M extends Method> = {
  [Path in keyof paths]: paths[Path] extends Record<M, object> ? Path : never;
}[keyof paths];

type Operation<M extends Method, Path extends keyof paths> = NonNullable<paths[Path][M]>;

type JsonIn<Message> = Message extends { content: { 'application/json': infer Json } } ? Json : undefined;

export type QueryOf<Path extends PathFor<'get'>> = NonNullable<Operation<'get', Path>['parameters']['query']>;

export type BodyOf<M extends Method, Path extends PathFor<M>> = JsonIn<
  NonNullable<Operation<M, Path>['requestBody']>
>;

type SuccessIn<Responses> = JsonIn<Responses[Exclude<keyof Responses, 'default'>]>;

export type AnswerOf<M extends Method, Path extends PathFor<M>> = SuccessIn<Operation<M, Path>['responses']>;

export interface CallOptions {
  signal?: AbortSignal;
  /** For each request of the call. Unless set, 30 s for a read and 5 minutes for a change. */
  timeoutMs?: number;
  /** A change that is repeated with the same key is made once. Unless set, each call has a new one. */
  idempotencyKey?: string;
  /** The `etag` that the resource must still have. Otherwise the change fails with 412. */
  ifMatch?: string;
  /** With `*`, a `put` fails with 412 rather than replace something. */
  ifNoneMatch?: '*';
}

/** What a call takes: `path`, `query` and `body` as the route declares them. */
export type InputOf<M extends Method, Path extends PathFor<M>> = Pick<
  Operation<M, Path>['parameters'],
  'path' | 'query'
> &
  (Operation<M, Path> extends { requestBody: object }
    ? { body: BodyOf<M, Path> }
    : { body?: BodyOf<M, Path> }) &
  CallOptions;

/** The input may be left out if nothing in it is required. */
export type Arguments<M extends Method, Path extends PathFor<M>> =
  object extends InputOf<M, Path> ? [input?: InputOf<M, Path>] : [input: InputOf<M, Path>];

export interface Page<Item> {
  data: Item[];
  next_cursor: string | null;
}

/** The lists that end. The event feed does not, so its cursor is never null. */
export type ListPath = {
  [Path in PathFor<'get'>]: AnswerOf<'get', Path> extends { next_cursor: infer Cursor }
    ? null extends Cursor
      ? Path
      : never
    : never;
}[PathFor<'get'>];

export type ItemOf<Path extends ListPath> = AnswerOf<'get', Path> extends Page<infer Item> ? Item : never;
