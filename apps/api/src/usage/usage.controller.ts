import { ApiController } from '../http/routes.js';

@ApiController('usage', 'Usage')
export class UsageController {}
