import { MantineProvider } from '@mantine/core';
import { useQuery } from '@tanstack/react-query';
import { useMemo, type ReactNode } from 'react';
import { api } from '../api/client.js';
import { FORCED_SCHEME } from '../session/address.js';
import { BrandingContext, PLAIN_BRANDING } from './branding.js';
import { lookOf } from './theme.js';

export const STYLE_NONCE = document.querySelector<HTMLMetaElement>('meta[name=style-nonce]')?.content ?? '';
// The scroll lock behind dialogs looks for its nonce under this name.
Object.assign(window, { __webpack_nonce__: STYLE_NONCE });

/** Gives its children the operator's name, logo and colour. */
export function Branded({ children }: { children: ReactNode }): ReactNode {
  const { data, isPending } = useQuery({
    queryKey: ['branding'],
    queryFn: async () => (await api().get('/api/branding')).data,
    meta: { isPublic: true },
  });
  const branding = data ?? PLAIN_BRANDING;
  const look = useMemo(() => lookOf(branding.color), [branding.color]);
  if (isPending) return null;
  return (
    <MantineProvider
      {...look}
      defaultColorScheme="auto"
      forceColorScheme={FORCED_SCHEME}
      getStyleNonce={() => STYLE_NONCE}
    >
      <BrandingContext value={branding}>{children}</BrandingContext>
    </MantineProvider>
  );
}
