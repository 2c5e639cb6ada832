import {
  type DynamicModule,
  type FactoryProvider,
  Inject,
  Logger,
  Module,
  type ModuleMetadata,
  type OnApplicationBootstrap,
  type OnApplicationShutdown,
  type OnModuleDestroy,
} from '@nestjs/common';
import type { EventDefaults } from './event.js';
import { Outbox } from './outbox/outbox.js';
import { OutboxRelay, type RelayOptions } from './outbox/relay.js';
import { Publisher } from './publisher.js';

const OPTIONS = Symbol('HooklineModuleOptions');

export interface HooklineModuleOptions {
  /** An `HttpPublisher` or a `KafkaPublisher`. It is injected as `Publisher`, and closed with the application. */
  publisher: Pick<Publisher, 'send' | 'close'>;
  /** For the injected `Outbox`. */
  outbox?: { defaults?: EventDefaults };
  /** Runs the outbox's relay for as long as the application does. */
  relay?: Omit<RelayOptions, 'publisher'>;
}

export type HooklineModuleAsyncOptions = Pick<ModuleMetadata, 'imports'> &
  Pick<FactoryProvider<HooklineModuleOptions>, 'inject' | 'useFactory'>;

/** Gives every module a `Publisher` and an `Outbox`. */
@Module({})
export class HooklineModule implements OnApplicationBootstrap, OnModuleDestroy, OnApplicationShutdown {
  private readonly relay: OutboxRelay | undefined;

  constructor(@Inject(OPTIONS) private readonly options: HooklineModuleOptions) {
    const { publisher, relay } = options;
    this.relay = relay && new OutboxRelay({ publisher, logger: new Logger(OutboxRelay.name), ...relay });
  }

  static forRoot(options: HooklineModuleOptions): DynamicModule {
    return HooklineModule.forRootAsync({ useFactory: () => options });
  }

  static forRootAsync({ imports, inject, useFactory }: HooklineModuleAsyncOptions): DynamicModule {
    return {
      module: HooklineModule,
      global: true,
      imports: imports ?? [],
      providers: [
        { provide: OPTIONS, inject, useFactory },
        {
          provide: Publisher,
          inject: [OPTIONS],
          useFactory: ({ publisher }: HooklineModuleOptions) => publisher,
        },
        {
          provide: Outbox,
          inject: [OPTIONS],
          useFactory: ({ outbox }: HooklineModuleOptions) => new Outbox(outbox),
        },
      ],
      exports: [Publisher, Outbox],
    };
  }

  onApplicationBootstrap(): void {
    this.relay?.start();
  }

  async onModuleDestroy(): Promise<void> {
    await this.relay?.stop();
  }

  async onApplicationShutdown(): Promise<void> {
    await this.options.publisher.close();
  }
}
