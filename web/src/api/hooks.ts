import { useMutation, useQuery, useQueryClient, type UseQueryResult } from '@tanstack/react-query';
import { type Api, dataOf } from './client';
import { useSession } from './session';

interface Options<Data> {
  /** Milliseconds between requests, while the page is in view. */
  every?: number | ((data: Data | undefined) => number | false);
  enabled?: boolean;
  /** Keeps the last data in view while the data for other filters loads. */
  keep?: boolean;
}

/**
 * A slow query waits this many times its own duration before it is repeated, so that a huge backlog isn't counted
 * without pause.
 */
const SLOW_QUERY_FACTOR = 10;
const lastDurationOf = new Map<unknown, number>();

/** Reads from the API in the session's tenant, and repeats that if `every` is given. */
export function useData<Data>(
  key: readonly [string, ...unknown[]],
  read: (api: Api) => Promise<{ data?: Data }>,
  { every, enabled, keep }: Options<Data> = {},
): UseQueryResult<Data> {
  const { api, tenant } = useSession();
  const [kind] = key;
  return useQuery<Data>({
    queryKey: [tenant, ...key],
    async queryFn() {
      const began = performance.now();
      const data = await dataOf(read(api));
      lastDurationOf.set(kind, performance.now() - began);
      return data;
    },
    enabled,
    refetchInterval({ state }) {
      const wanted = typeof every === 'function' ? every(state.data) : every;
      return wanted ? Math.max(wanted, Math.min(SLOW_QUERY_FACTOR * (lastDurationOf.get(kind) ?? 0), 30_000)) : false;
    },
    placeholderData: (data, before) => (keep && before?.queryKey[0] === tenant ? data : undefined),
  });
}

/** Makes a change through the API, and then reads everything that is in view again. */
export function useChange<Result, Input = void>(change: (api: Api, input: Input) => Promise<Result>) {
  const { api } = useSession();
  const queries = useQueryClient();
  return useMutation({
    mutationFn: (input: Input) => change(api, input),
    onSettled: () => void queries.invalidateQueries(),
  });
}

export const useSlots = (live = true) =>
  useData(['slots'], (api) => api.GET('/api/v1/dashboard/slots'), { every: live ? 1000 : undefined });

export const useBacklog = () => useData(['backlog'], (api) => api.GET('/api/v1/queue'), { every: 2000 });

export const usePauses = () => useData(['pauses'], (api) => api.GET('/api/v1/queue/pauses'), { every: 5000 });

/** The first `count` items of a list. A page of large items has fewer than were asked for, so this follows its cursor. */
export async function readFirstItems<Item>(
  count: number,
  read: (paging: { limit: number; cursor?: never }) => Promise<{ data?: { items: Item[]; nextCursor: string | null } }>,
): Promise<{ data: { items: Item[] } }> {
  const items: Item[] = [];
  let cursor: string | undefined;
  do {
    // Lists type their cursors as numbers or as names, and both travel as text.
    const page = await dataOf(read({ limit: Math.min(count - items.length, 1000), cursor: cursor as never }));
    items.push(...page.items);
    cursor = page.nextCursor ?? undefined;
  } while (cursor && items.length < count);
  return { data: { items } };
}

export const useOpenAlerts = (enabled: boolean) =>
  useData(
    ['open alerts'],
    (api) =>
      readFirstItems(100, (paging) => api.GET('/api/v1/alerts', { params: { query: { state: 'open', ...paging } } })),
    {
      every: 3000,
      enabled,
    },
  );

export const useJobVersion = (name: string, version: number) =>
  useData(['version', name, version], (api) =>
    api.GET('/api/v1/jobs/{name}/versions/{version}', { params: { path: { name, version } } }),
  );
