import {
  HooklineError,
  type AnswerOf,
  type InputOf,
  type ItemOf,
  type ListPath,
  type Page,
  type PathFor,
  type QueryOf,
} from '@hookline/sdk';
import {
  MutationCache,
  QueryCache,
  QueryClient,
  useInfiniteQuery,
  useMutation,
  useQuery,
  type UseInfiniteQueryResult,
  type UseMutationResult,
  type UseQueryOptions,
  type UseQueryResult,
} from '@tanstack/react-query';
import { useEffect, useEffectEvent, useRef } from 'react';
import { dropKey, onKeyChange } from '../session/key-store.js';
import { api, forgetUnansweredBefore } from './client.js';
import { EditConflict } from './edits.js';
import { isTableInUse } from './use-held.js';

export const LIVE_MS = 3000;
const PAGE_SIZE = 25;
/** A search for something rare gives empty pages. After so many, the reader decides whether to go on. */
const EMPTY_PAGES_FOLLOWED = 5;
/** A change stays pending this long, so that a second click or Enter meets a busy button and not what follows it. */
const DOUBLE_PRESS_MS = 500;

function signOutIfRefused(error: Error): void {
  if (error instanceof HooklineError && error.status === 401) dropKey();
}

export const queryClient = new QueryClient({
  queryCache: new QueryCache({ onError: signOutIfRefused }),
  mutationCache: new MutationCache({ onError: signOutIfRefused }),
  defaultOptions: {
    queries: { retry: false, refetchOnWindowFocus: false, networkMode: 'always' },
    mutations: { networkMode: 'always' },
  },
});

// Nothing that one key has read may show under another.
onKeyChange(() => queryClient.removeQueries({ predicate: ({ meta }) => meta?.isPublic !== true }));

interface ReadOptions {
  /** How often it is read again while the page is in view. */
  everyMs?: number;
  enabled?: boolean;
}

export function readOf<Path extends PathFor<'get'>>(
  route: Path,
  input: InputOf<'get', Path>,
  { everyMs, enabled }: ReadOptions = {},
): UseQueryOptions<AnswerOf<'get', Path>> {
  return {
    queryKey: [route, input],
    queryFn: ({ signal }) => api().get(route, ...([{ ...input, signal }] as never)),
    refetchInterval: everyMs,
    enabled,
  };
}

export function useRead<Path extends PathFor<'get'>>(
  ...read: Parameters<typeof readOf<Path>>
): UseQueryResult<AnswerOf<'get', Path>> {
  return useQuery(readOf(...read));
}

export type Rows<Item> = UseInfiniteQueryResult<Item[]>;

/** A list that is live, but holds still under the pointer or the focus, and once older rows are loaded. */
export function useRows<Path extends ListPath>(route: Path, query: QueryOf<Path>): Rows<ItemOf<Path>> {
  const queryKey = [route, 'rows', query];
  const rows = useInfiniteQuery({
    queryKey,
    initialPageParam: undefined as string | undefined,
    queryFn: async ({ pageParam, signal }) => {
      let page: Page<ItemOf<Path>> | undefined;
      for (let read = 0; ; read++) {
        const input = {
          query: { limit: PAGE_SIZE, ...query, cursor: page?.next_cursor ?? pageParam },
          signal,
        };
        page = (await api().get(route, ...([input] as never))) as Page<ItemOf<Path>>;
        if (page.data.length > 0 || !page.next_cursor || read === EMPTY_PAGES_FOLLOWED) return page;
      }
    },
    getNextPageParam: (page) => page.next_cursor ?? undefined,
    select: ({ pages }) => pages.flatMap((page) => page.data),
  });
  const refresh = useEffectEvent(() => {
    const hasOlder = (queryClient.getQueryData<{ pages: unknown[] }>(queryKey)?.pages.length ?? 0) > 1;
    if (!document.hidden && !isTableInUse() && !hasOlder) void rows.refetch({ cancelRefetch: false });
  });
  useEffect(() => {
    const timer = setInterval(() => refresh(), LIVE_MS);
    return () => clearInterval(timer);
  }, []);
  return rows;
}

/** Every item of a list that is small. */
export function useAll<Path extends ListPath>(
  route: Path,
  query?: QueryOf<Path>,
): UseQueryResult<ItemOf<Path>[]> {
  return useQuery({
    queryKey: [route, 'all', query ?? {}],
    queryFn: async ({ signal }) => {
      const items: ItemOf<Path>[] = [];
      for await (const item of api().list(
        route,
        ...([{ query: { ...query, limit: 250 }, signal }] as never),
      )) {
        items.push(item);
      }
      return items;
    },
  });
}

/** Reads what is on the screen again. */
export function readAgain(): void {
  void queryClient.invalidateQueries({ predicate: ({ meta }) => meta?.isPublic !== true });
}

export type Change<Result = unknown, Input = void> = UseMutationResult<Result, Error, Input>;

/** A call that changes something, one at a time. What is on the screen is read again afterwards. */
export function useChange<Result, Input = void>(
  call: (input: Input) => Promise<Result>,
  onSuccess?: (result: Result) => unknown,
): Change<Result, Input> {
  // `isPending` turns true only with the next render, and a second press can come sooner.
  const isUnderWay = useRef(false);
  const change = useMutation({
    mutationFn: async (input: Input) => {
      const presses = new Promise((resolve) => setTimeout(resolve, DOUBLE_PRESS_MS));
      const startedAt = Date.now();
      try {
        const result = await call(input);
        forgetUnansweredBefore(startedAt);
        return result;
      } finally {
        await presses;
      }
    },
    // Results hold secrets, which should not outlive the screen that shows them.
    gcTime: 0,
    onSuccess: (result) => {
      onSuccess?.(result);
    },
    onSettled: (_result, error) => {
      isUnderWay.current = false;
      // Reading again could take away the form, with what was typed.
      if (error instanceof EditConflict) return;
      readAgain();
    },
  });
  const mutate: typeof change.mutate = (...order) => {
    if (isUnderWay.current) return;
    isUnderWay.current = true;
    change.mutate(...order);
  };
  return { ...change, mutate };
}
