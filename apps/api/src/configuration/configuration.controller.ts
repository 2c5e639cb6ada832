import { Body, Post } from '@nestjs/common';
import { Who, type Caller } from '../access/caller.js';
import { resourceOf, wrap, type Resource } from '../http/paging.js';
import { ApiController, Route } from '../http/routes.js';
import { ConfigurationChecker } from './configuration-checker.js';
import {
  configurationCheck,
  configurationDraft,
  type ConfigurationCheck,
  type ConfigurationDraft,
} from './configuration.schemas.js';

@ApiController('configuration', 'Configuration')
export class ConfigurationController {
  constructor(private readonly checker: ConfigurationChecker) {}

  // It tells whether a credential is the stored one, so a key that only reads may not ask.
  @Post('check')
  @Route(
    'Tell whether event types, tenants and webhooks could be saved, and what would change. It saves nothing',
    {
      access: 'operate',
      onlyReads: true,
      answer: resourceOf(configurationCheck),
    },
  )
  check(
    @Who() caller: Caller,
    @Body({ schema: configurationDraft }) draft: ConfigurationDraft,
  ): Promise<Resource<ConfigurationCheck>> {
    return wrap(this.checker.check(caller, draft));
  }
}
