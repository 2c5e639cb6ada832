// Svix's API, as a thin layer over the services of Hookline's own.
import { ApplicationsController } from './applications/applications.controller.js';
import { ApplicationsService } from './applications/applications.service.js';
import { AttemptsController } from './attempts/attempts.controller.js';
import { AttemptsService } from './attempts/attempts.service.js';
import { MessageDeliveriesService } from './attempts/message-deliveries.service.js';
import { SvixHealthController } from './auth/health.controller.js';
import { PortalAccessController } from './auth/portal-access.controller.js';
import { PortalAccess } from './auth/portal-access.js';
import { SvixEventTypesController } from './event-types/event-types.controller.js';
import { SvixEventTypes } from './event-types/event-types.service.js';
import { BackgroundTasksController, EndpointActivityController } from './endpoints/activity.controller.js';
import { EndpointCredentialsController } from './endpoints/credentials.controller.js';
import { EndpointActivity } from './endpoints/endpoint-activity.js';
import { EndpointCredentials } from './endpoints/endpoint-credentials.js';
import { EndpointsController } from './endpoints/endpoints.controller.js';
import { EndpointsService } from './endpoints/endpoints.service.js';
import { TransformationsController } from './endpoints/transformations.controller.js';
import { Transformations } from './endpoints/transformations.js';
import { MessagePublishing } from './messages/message-publishing.js';
import { MessagesController } from './messages/messages.controller.js';
import { MessagesService } from './messages/messages.service.js';
import { PublishingController } from './messages/publishing.controller.js';

export const SVIX_CONTROLLERS = [
  ApplicationsController,
  BackgroundTasksController,
  EndpointActivityController,
  EndpointCredentialsController,
  EndpointsController,
  TransformationsController,
  PortalAccessController,
  SvixEventTypesController,
  SvixHealthController,
  PublishingController,
  MessagesController,
  AttemptsController,
];

export const SVIX_PROVIDERS = [
  ApplicationsService,
  EndpointActivity,
  EndpointCredentials,
  EndpointsService,
  Transformations,
  PortalAccess,
  SvixEventTypes,
  MessagePublishing,
  MessagesService,
  AttemptsService,
  MessageDeliveriesService,
];
