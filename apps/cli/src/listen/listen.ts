import { signingSecret } from '#core';
import { connect } from '../client/connection.js';
import type { CommonOptions } from '../commands/define.js';
import { UsageError } from '../client/exit-code.js';
import type { ListenOptions } from './options.js';

export async function listen(common: CommonOptions, given: ListenOptions): Promise<void> {
  const { data: secret, error } = signingSecret.optional().safeParse(given.secret);
  if (error) throw new UsageError(`--secret ${error.issues.map(({ message }) => message).join(', and ')}.`);
  const options = { ...given, secret };
  const json = common.json === true;
  if (options.forward !== undefined) {
    const { forwardEvents } = await import('./forward.js');
    return forwardEvents({ ...(await connect(common)), json }, options.forward, options);
  }
  const { receiveAsNewWebhook, receiveWithSecret } = await import('./receive.js');
  if (secret) return receiveWithSecret({ json }, secret, options);
  return receiveAsNewWebhook({ ...(await connect(common)), json }, options);
}
