import { Module } from '@nestjs/common';
import { APP_FILTER } from '@nestjs/core';
import {
  DestinationsModule,
  EndpointsModule,
  HealthModule,
  IntakeModule,
  JobsModule,
  ResultsModule,
  StatsModule,
} from '#pipeline';
import { Admission } from './access/admission.js';
import { Authenticator } from './access/authenticator.js';
import { CallRates } from './access/call-rates.js';
import { EncryptionService } from './access/encryption.service.js';
import { Keyring } from './access/keyring.js';
import { KeysController } from './access/keys.controller.js';
import { KeysService } from './access/keys.service.js';
import { QueryTurns } from './access/turn.interceptor.js';
import { AuditController } from './audit/audit.controller.js';
import { AuditInterceptor } from './audit/audit.interceptor.js';
import { BrandingController } from './branding/branding.controller.js';
import { ConfigurationChecker } from './configuration/configuration-checker.js';
import { ConfigurationController } from './configuration/configuration.controller.js';
import { DeadLettersController } from './dead-letters/dead-letters.controller.js';
import { DeadLettersService } from './dead-letters/dead-letters.service.js';
import { DeliveriesController } from './deliveries/deliveries.controller.js';
import { DeliveriesService } from './deliveries/deliveries.service.js';
import { DeliveryBodies } from './deliveries/delivery-bodies.js';
import { Pinger } from './deliveries/pinger.js';
import { RequestsService } from './deliveries/requests.service.js';
import { CatalogueExporter } from './event-types/catalogue-exporter.js';
import { CatalogueImporter } from './event-types/catalogue-importer.js';
import { CatalogueController } from './event-types/catalogue.controller.js';
import { EventTypesController } from './event-types/event-types.controller.js';
import { EventTypesService } from './event-types/event-types.service.js';
import { EventsController } from './events/events.controller.js';
import { EventsService } from './events/events.service.js';
import { HttpIntake } from './events/http-intake.js';
import { PublishRates } from './events/publish-rates.js';
import { Publishing } from './events/publishing.js';
import { ProblemFilter } from './http/problem.js';
import { JobsController } from './jobs/jobs.controller.js';
import { JobsService } from './jobs/jobs.service.js';
import { PipelineController } from './pipeline/pipeline.controller.js';
import { PipelineService } from './pipeline/pipeline.service.js';
import { Fetcher } from './pulling/fetcher.js';
import { PullController } from './pulling/pull.controller.js';
import { PullService } from './pulling/pull.service.js';
import { WaitingPolls } from './pulling/waiting-polls.js';
import { RejectedController } from './rejected/rejected.controller.js';
import { RejectedService } from './rejected/rejected.service.js';
import { SignInCookies } from './sign-in/sign-in-cookies.js';
import { SignInController } from './sign-in/sign-in.controller.js';
import { SignIns } from './sign-in/sign-ins.js';
import { SourceGapsController } from './source-gaps/source-gaps.controller.js';
import { StatisticsController, WebhookHealthController } from './statistics/statistics.controller.js';
import { StatisticsService } from './statistics/statistics.service.js';
import { SVIX_CONTROLLERS, SVIX_PROVIDERS } from './svix/index.js';
import { ExportService } from './tenants/export.service.js';
import { TenantNames } from './tenants/tenant-names.js';
import { TenantsController } from './tenants/tenants.controller.js';
import { TenantsService } from './tenants/tenants.service.js';
import { UsageController } from './usage/usage.controller.js';
import { TypeVersions } from './versions/type-versions.js';
import { VersionsController } from './versions/versions.controller.js';
import { VersionsService } from './versions/versions.service.js';
import { DeliveryOptionsController } from './webhooks/delivery-options.controller.js';
import { DeliveryRules } from './webhooks/delivery-rules.js';
import { Importer } from './webhooks/importer.js';
import { PreviewController } from './webhooks/preview.controller.js';
import { PreviewService } from './webhooks/preview.service.js';
import { ScriptChecks } from './webhooks/script-checks.js';
import { SecretsController } from './webhooks/secrets.controller.js';
import { SecretsService } from './webhooks/secrets.service.js';
import { TransformPreviewController } from './webhooks/transform-preview.controller.js';
import { TransformPreviewService } from './webhooks/transform-preview.service.js';
import { UrlVerifier } from './webhooks/url-verifier.js';
import { WebhookPresenter } from './webhooks/webhook-presenter.js';
import { WebhookRules } from './webhooks/webhook-rules.js';
import { WebhookWriter } from './webhooks/webhook-writer.js';
import { WebhooksController } from './webhooks/webhooks.controller.js';
import { WebhooksService } from './webhooks/webhooks.service.js';

/** The admin API. */
@Module({
  imports: [
    DestinationsModule,
    EndpointsModule,
    HealthModule,
    IntakeModule,
    JobsModule,
    ResultsModule,
    StatsModule,
  ],
  controllers: [
    AuditController,
    BrandingController,
    ConfigurationController,
    DeadLettersController,
    DeliveriesController,
    DeliveryOptionsController,
    CatalogueController,
    EventTypesController,
    EventsController,
    JobsController,
    KeysController,
    PipelineController,
    PreviewController,
    PullController,
    RejectedController,
    SecretsController,
    SignInController,
    SourceGapsController,
    StatisticsController,
    TenantsController,
    TransformPreviewController,
    UsageController,
    VersionsController,
    WebhookHealthController,
    WebhooksController,
    ...SVIX_CONTROLLERS,
  ],
  providers: [
    Admission,
    AuditInterceptor,
    Authenticator,
    CallRates,
    ConfigurationChecker,
    DeadLettersService,
    DeliveriesService,
    DeliveryBodies,
    DeliveryRules,
    EncryptionService,
    CatalogueExporter,
    CatalogueImporter,
    EventTypesService,
    EventsService,
    ExportService,
    Fetcher,
    HttpIntake,
    Importer,
    JobsService,
    Keyring,
    KeysService,
    Pinger,
    PipelineService,
    PreviewService,
    PublishRates,
    Publishing,
    PullService,
    QueryTurns,
    RejectedService,
    RequestsService,
    ScriptChecks,
    SecretsService,
    SignInCookies,
    SignIns,
    StatisticsService,
    TenantNames,
    TenantsService,
    TransformPreviewService,
    TypeVersions,
    UrlVerifier,
    VersionsService,
    WaitingPolls,
    WebhookPresenter,
    WebhookRules,
    WebhookWriter,
    WebhooksService,
    ...SVIX_PROVIDERS,
    { provide: APP_FILTER, useClass: ProblemFilter },
  ],
})
export class ApiModule {}
