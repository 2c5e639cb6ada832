import { Injectable, type OnModuleInit } from '@nestjs/common';
import { EntityManager } from 'typeorm';
import { Settings } from '#core';
import { noteSenderTraits } from '#store';

/** Notes, before anything is sent, the settings that the API needs to rebuild this process's requests. */
@Injectable()
export class TraitsWriter implements OnModuleInit {
  constructor(
    private readonly db: EntityManager,
    private readonly settings: Settings,
  ) {}

  onModuleInit(): Promise<void> {
    return noteSenderTraits(this.db, this.settings);
  }
}
