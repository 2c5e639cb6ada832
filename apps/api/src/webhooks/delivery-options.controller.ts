import { Get, Query } from '@nestjs/common';
import { EntityManager } from 'typeorm';
import { z } from 'zod';
import { DESTINATION_NAMES, Settings, destinationType, name } from '#core';
import { externalIdOf } from '#pipeline';
import { Who, type Caller } from '../access/caller.js';
import { resourceOf, type Resource } from '../http/paging.js';
import { ApiController, Route } from '../http/routes.js';

const optionsQuery = z.object({
  tenant: name.optional().describe('Needed for `aws_role`, unless the key is bound.'),
});
type OptionsQuery = z.infer<typeof optionsQuery>;

const deliveryOptions = z
  .object({
    destinations: z.array(
      z.object({
        type: z.enum(DESTINATION_NAMES),
        title: z.string(),
        offered: z.boolean().describe('Whether a webhook may be given this type.'),
        schema: z.record(z.string(), z.unknown()).describe('A JSON Schema of its `destination`.'),
        access_steps: z.array(z.string()),
      }),
    ),
    aws_role: z
      .object({ principal: z.string(), external_id: z.string() })
      .nullable()
      .describe("What a role's trust policy must name. Null if roles are not assumed."),
    egress_addresses: z
      .array(z.string())
      .describe('The networks that requests come from, if the operator has said.'),
    retry_schedule: z.object({
      default: z.array(z.string()),
      max_steps: z.int(),
      min_step: z.string(),
      max_total: z.string(),
    }),
    verifies_urls: z.boolean(),
  })
  .meta({ id: 'DeliveryOptions' });
type DeliveryOptions = z.infer<typeof deliveryOptions>;

@ApiController('delivery-options', 'Webhooks')
export class DeliveryOptionsController {
  constructor(
    private readonly db: EntityManager,
    private readonly settings: Settings,
  ) {}

  @Get()
  @Route('Get what a webhook may use here, and the addresses that requests come from', {
    access: 'read',
    forSupport: 'shown',
    answer: resourceOf(deliveryOptions),
  })
  async get(
    @Who() caller: Caller,
    @Query({ schema: optionsQuery }) query: OptionsQuery,
  ): Promise<Resource<DeliveryOptions>> {
    const { destinations, awsPrincipal: principal, defaultTenant, retryLimits } = this.settings;
    const tenant = caller.scope(query.tenant) ?? defaultTenant;
    const data = {
      destinations: DESTINATION_NAMES.map((type) => {
        const { title, schema, accessSteps } = destinationType(type);
        const offered = destinations.includes(type);
        return {
          type,
          title,
          offered,
          schema: z.toJSONSchema(schema, { io: 'input' }),
          access_steps: accessSteps,
        };
      }),
      aws_role: principal && tenant ? { principal, external_id: await externalIdOf(this.db, tenant) } : null,
      egress_addresses: this.settings.egressAddresses,
      retry_schedule: {
        default: this.settings.retrySchedule,
        max_steps: retryLimits.steps,
        min_step: retryLimits.shortestStep,
        max_total: retryLimits.total,
      },
      verifies_urls: this.settings.verifiesUrls,
    };
    return { data };
  }
}
