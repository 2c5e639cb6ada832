import type { ChannelModel } from 'amqplib';
import { SECOND, rabbitMqServerOf, type RabbitMqFields } from '#core';
import { SendFailure } from '#sender';
import { patienceWithin, silence, socketFailure } from '../brokers/results.js';
import { LONGEST_CONNECTION_MS, type Connection } from '../brokers/shared-connection.js';
import type { ClientContext } from '../services/service-client.js';
import { AmqpStream, brokenProtocol } from './amqp-stream.js';
import { ConfirmedChannel } from './confirmed-channel.js';
import { openAmqp } from './open-amqp.js';

const CLOSE_TIMEOUT_MS = SECOND;

/** One connection to a broker, with a channel for each call under way. Anything unexpected ends it. */
export class AmqpConnection implements Connection {
  /** Set while the broker reads nothing, since it is short of memory or disk. */
  blockage: SendFailure | undefined;
  private readonly idleChannels: ConfirmedChannel[] = [];
  private readonly usableUntil = Date.now() + LONGEST_CONNECTION_MS;
  private state: 'open' | 'stalled' | 'retired' = 'open';
  private calls = 0;

  private constructor(
    private readonly stream: AmqpStream,
    private readonly model: ChannelModel,
  ) {
    model.on('error', (error: Error) => this.fail(failureOfLibrary(error)));
    model.on('blocked', (reason: string) => {
      this.blockage = new SendFailure('service.throttled', `RabbitMQ has blocked publishers: ${reason}.`);
    });
    model.on('unblocked', () => {
      this.blockage = undefined;
      if (this.state === 'stalled') this.retire();
    });
  }

  /** @throws SendFailure */
  static async open(fields: RabbitMqFields, context: ClientContext): Promise<AmqpConnection> {
    const { sender, tenant } = context;
    const { vhost, ...server } = rabbitMqServerOf(fields);
    const timeoutMs = patienceWithin(context.timeoutMs);
    const stream = new AmqpStream(await sender.connect({ server, ca: fields.ca, tenant, timeoutMs }));
    const { model, opened } = openAmqp(stream, { ...fields, vhost });
    const connection = new AmqpConnection(stream, model);
    const deadline = setTimeout(() => connection.fail(silence('RabbitMQ', timeoutMs)), timeoutMs);
    try {
      await opened;
      return connection;
    } catch {
      throw connection.fail(brokenProtocol());
    } finally {
      clearTimeout(deadline);
    }
  }

  get isUsable(): boolean {
    return this.state !== 'retired' && !this.stream.destroyed && Date.now() < this.usableUntil;
  }

  /** Gives `work` a channel of its own, and gives the reason if the broker closed that. @throws SendFailure */
  async withChannel(work: (channel: ConfirmedChannel) => Promise<void>): Promise<SendFailure | undefined> {
    let channel = this.idleChannels.pop();
    try {
      if (!channel?.isOpen) channel = new ConfirmedChannel(await this.model.createConfirmChannel());
      await work(channel);
    } catch (error) {
      throw this.fail(failureOfLibrary(error));
    }
    if (channel.isOpen) this.idleChannels.push(channel);
    else if (!channel.rejection) throw this.fail(brokenProtocol());
    return channel.rejection;
  }

  /** Keeps it open until `call` settles, even if it is retired. */
  async during<Result>(call: Promise<Result>): Promise<Result> {
    this.calls++;
    try {
      return await call;
    } finally {
      this.calls--;
      if (this.state === 'retired') this.retire();
    }
  }

  /**
   * For a call that stops waiting for its confirms. A blocked connection is kept until the broker lets it go on,
   * since the broker would not notice it closing, and would block each new one too.
   */
  giveUp(failure: SendFailure): SendFailure {
    if (!this.blockage) return this.fail(failure);
    if (this.state === 'open') this.state = 'stalled';
    return this.blockage;
  }

  retire(): void {
    const wasStalled = this.state === 'stalled';
    this.state = 'retired';
    if (this.calls > 0 || this.stream.destroyed) return;
    const end = (): unknown => this.fail(socketFailure(null));
    // A blocked broker would not read the request to close.
    if (wasStalled) return void end();
    setTimeout(end, CLOSE_TIMEOUT_MS).unref();
    this.model.close().then(end, end);
  }

  /** Closes it, and gives the first reason that it was closed for. */
  private fail(failure: SendFailure): SendFailure {
    const { errored } = this.stream.destroy(failure);
    return errored instanceof SendFailure ? errored : failure;
  }
}

function failureOfLibrary(error: unknown): SendFailure {
  if (error instanceof SendFailure) return error;
  const { message = '' } = error as Partial<Error>;
  if (!/^(Heartbeat timeout|No channels left)/.test(message)) return brokenProtocol();
  return new SendFailure('service.unavailable', `The connection to RabbitMQ failed: ${message}.`);
}
