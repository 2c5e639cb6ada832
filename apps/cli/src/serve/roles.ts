export const ROLES = ['ingest', 'delivery', 'retry', 'api'] as const;
export type Role = (typeof ROLES)[number];
