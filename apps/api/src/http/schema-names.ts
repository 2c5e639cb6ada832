// A generator makes a class of each object's schema, and invents a long name for one that is not a component.
import { isDeepStrictEqual } from 'node:util';
import type { ReferenceObject, SchemaObject } from '@nestjs/swagger';

type Schema = SchemaObject & Partial<ReferenceObject>;

/** Names in place of those that would be made of an operation's id and a field's name. */
const NAMES: Partial<Record<string, string>> = {
  CreateWebhookRequest: 'NewWebhook',
  CreateWebhookResult: 'CreatedWebhook',
  StageSecretResult: 'CreatedWebhook',
  UpdateWebhookRequest: 'WebhookChanges',
  ImportWebhooksRequestWebhook: 'ImportedWebhook',
  CreateTenantRequest: 'NewTenant',
  UpdateTenantRequest: 'TenantChanges',
  CreateKeyRequest: 'NewKey',
  CreateKeyResult: 'IssuedKey',
  CreatePullKeyResult: 'IssuedKey',
  CreatePortalTokenRequest: 'NewPortalToken',
  CreatePortalTokenResult: 'PortalToken',
  GetCallerResult: 'Caller',
  GetDeliveryResult: 'DeliveryDetail',
  GetRejectedRecordResult: 'RejectedRecordDetail',
  PublishEventsRequest: 'NewEvent',
  PutEventTypeRequest: 'NewEventType',
  ReadEventFeedResult: 'FedEvent',
  BatchResultsData: 'BatchResult',
  CancelEventResult: 'Cancellation',
  RotateEncryptionKeyResult: 'KeyRotation',
  AcknowledgeDeliveriesResult: 'Acknowledgement',
  ReprocessRejectedRecordResult: 'Reprocessing',
  SentTestWebhookResponse: 'SentTest',
  QueuedTestWebhookResponse: 'QueuedTest',
  PublishEventsResponseData: 'PublishedEvent',
  StatisticsSeries: 'StatisticsPoint',
  WebhookHealthSeries: 'WebhookHealthPoint',
  VersionsVersion: 'Version',
  PipelineEndpointsBusiest: 'BusyEndpoint',
  EventExportedItem: 'ExportedEvent',
  RejectedRecordExportedItem: 'ExportedRejection',
  ExportedRejectionRejectedRecord: 'RejectedRecordDetail',
  PreviewTransformRequestFormat: 'Format',
  TenantOverviewTenant: 'Tenant',
  CreatePullKeyRequest: 'NewPullKey',
};

/** The ways to write a webhook share these parts, and a new one has the parts of any other. */
const SHARED_PREFIX =
  /^((NewWebhook|WebhookChanges|ImportedWebhook)(?=(Batch|Format|Tls|Destination|Auth)$)|Created(?=Webhook(?!Response).))/;

/** Moves every object's schema into `components`, and leaves a reference. */
export class SchemaNames {
  constructor(private readonly components: Record<string, Schema>) {
    for (const [name, schema] of Object.entries(components)) {
      components[name] = this.withNamedParts(schema, name);
    }
  }

  ofRequest(schema: Schema, operationId: string): Schema {
    return this.named(schema, `${pascalCase(operationId)}Request`);
  }

  /** One that only wraps a resource or a list of them is named for that, so that operations share it. */
  ofResponse(schema: Schema, operationId: string): Schema {
    const operation = pascalCase(operationId);
    const { data: given, ...others } = (schema.properties ?? {}) as Record<string, Schema>;
    if (!given) return this.named(schema, `${operation}Response`);
    const data = this.named(given, `${operation}Result`);
    const resource = nameIn(data.items ?? data);
    const suffix = { '': data.items ? 'List' : 'Response', next_cursor: 'Page' }[Object.keys(others).join()];
    const wrapper = { ...schema, properties: { ...schema.properties, data } };
    return this.named(wrapper, resource && suffix ? resource + suffix : `${operation}Response`);
  }

  private named(schema: Schema, proposed: string): Schema {
    const name = NAMES[proposed] ?? proposed.replace(SHARED_PREFIX, '');
    if (!schema.properties) return this.withNamedParts(schema, name);
    // These belong to the place where it is used.
    const { nullable, description, ...shape } = this.withNamedParts(schema, name);
    const reference = { $ref: `#/components/schemas/${this.add(name, shape)}` };
    return (nullable ?? description) ? { allOf: [reference], nullable, description } : reference;
  }

  /** Another shape with the same name gets a number, for which a test fails. */
  private add(name: string, shape: Schema, number = 1): string {
    const numbered = number === 1 ? name : `${name}${number}`;
    const known = (this.components[numbered] ??= shape);
    return isDeepStrictEqual(known, shape) ? numbered : this.add(name, shape, number + 1);
  }

  private withNamedParts(schema: Schema, name: string): Schema {
    const { properties, items, additionalProperties: values, oneOf, anyOf } = schema;
    const formsOf = (forms: Schema[]): Schema[] =>
      forms.map((form) => this.named(form, nameOfForm(form, name)));
    const fields = Object.entries(properties ?? {}).map(([field, value]) => {
      const word = 'items' in value || 'additionalProperties' in value ? singular(field, value) : field;
      return [field, this.named(value, name + pascalCase(word))] as const;
    });
    return {
      ...schema,
      // In OpenAPI 3.0, `nullable` does not add null to an enum, and generated clients fail on it.
      ...(schema.nullable &&
        schema.enum && { enum: [...new Set<unknown>([...(schema.enum as unknown[]), null])] }),
      ...(properties && { properties: Object.fromEntries(fields) }),
      ...(items && { items: this.named(items, name) }),
      ...(typeof values === 'object' && { additionalProperties: this.named(values, name) }),
      ...(oneOf && { oneOf: formsOf(oneOf) }),
      ...(anyOf && { anyOf: formsOf(anyOf) }),
    };
  }
}

/** One of a union's forms is named for its title, or the value that tells it from the others, as `SqsDestination` is. */
function nameOfForm({ title, properties = {} }: Schema, union: string): string {
  if (title) return title;
  const tag = Object.values(properties as Record<string, Schema>).find(
    ({ enum: values }) => values?.length === 1,
  );
  return tag ? pascalCase(String(tag.enum?.[0])) + union : union;
}

function singular(field: string, { properties }: Schema): string {
  return properties || field === 'series' ? field : field.replace(/ies$/, 'y').replace(/s$/, '');
}

function nameIn({ $ref }: Schema): string | undefined {
  return $ref?.split('/').at(-1);
}

function pascalCase(words: string): string {
  return words.replace(/(?:^|[_-])(\w)/g, (_, letter: string) => letter.toUpperCase());
}
