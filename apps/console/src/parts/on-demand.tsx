import { useQuery } from '@tanstack/react-query';
import type { ComponentType, ReactNode } from 'react';

/** A component whose code is fetched when it is first shown. React's own `lazy` holds its fallback for 300 ms. */
export function onDemand<Props extends object>(
  name: string,
  load: () => Promise<{ default: ComponentType<Props> }>,
  fallback: ReactNode,
): ComponentType<Props> {
  return function OnDemand(props) {
    const { data } = useQuery({
      queryKey: ['code', name],
      queryFn: load,
      staleTime: Infinity,
      gcTime: Infinity,
      throwOnError: true,
      meta: { isPublic: true },
    });
    return data ? <data.default {...props} /> : fallback;
  };
}
