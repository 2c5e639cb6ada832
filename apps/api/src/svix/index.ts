// Svix's API, as a thin layer over the services of Hookline's own.
import { ApplicationsController } from './applications/applications.controller.js';
import { ApplicationsService } from './applications/applications.service.js';
import { MessagePublishing } from './messages/message-publishing.js';
import { PublishingController } from './messages/publishing.controller.js';

export const SVIX_CONTROLLERS = [ApplicationsController, PublishingController];

export const SVIX_PROVIDERS = [ApplicationsService, MessagePublishing];
