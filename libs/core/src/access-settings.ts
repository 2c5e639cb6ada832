// How staff sign in, and whose word is taken for a caller's address.
import { z } from 'zod';

export interface AccessSettings {
  trustedProxies: string[];
}

export const accessVariables = z.object({});

export function accessFrom(_variables: z.infer<typeof accessVariables>): {
  access: AccessSettings;
  problems: string[];
} {
  return { access: { trustedProxies: [] }, problems: [] };
}
