import type { Schemas } from '@hookline/sdk';
import { createContext, use } from 'react';

export const PLAIN_BRANDING: Schemas['Branding'] = { name: 'Hookline', color: null, has_logo: false };

export const BrandingContext = createContext(PLAIN_BRANDING);

export function useBranding(): Schemas['Branding'] {
  return use(BrandingContext);
}
