import { z } from 'zod';
import { name } from '#core';
import { timestamp } from '../http/fields.js';

export const usageQuery = z.strictObject({
  month: z
    .string()
    .trim()
    .regex(/^[2-9]\d{3}-(0[1-9]|1[0-2])$/, 'must be a year and a month, such as 2027-01')
    .optional()
    .describe('A month in UTC, such as `2027-01`. By default, the present one.'),
  tenant: name.optional(),
  format: z
    .enum(['json', 'csv'])
    .optional()
    .describe('By default `json`, unless the `Accept` header begins with `text/csv`.'),
});
export type UsageQuery = z.infer<typeof usageQuery>;

const tenantUsage = z
  .object({
    tenant: z.string(),
    events: z.int().describe('The events that were stored. Repeats, tests and notices are left out.'),
    deliveries: z.int().describe('One for each event and webhook that it was owed to. A replay adds none.'),
    attempts: z.int().describe('The tries at those deliveries, whether they succeeded or not.'),
    bytes: z.int().describe("The size of the events' stored bodies, each counted once."),
  })
  .meta({ id: 'TenantUsage' });

export const usageReport = z
  .object({
    month: z.string(),
    status: z.enum(['open', 'closed']).describe("A closed month's figures never change."),
    counted_since: timestamp
      .nullable()
      .describe('Null if the whole month is counted. Otherwise what came before this time is missing.'),
    data: z.array(tenantUsage).describe('In the order of their ids, without tenants that used nothing.'),
  })
  .meta({ id: 'UsageReport' });
export type UsageReport = z.infer<typeof usageReport>;
