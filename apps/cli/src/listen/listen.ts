import { connect } from '../client/connection.js';
import type { CommonOptions } from '../commands/define.js';
import type { ListenOptions } from './options.js';

export async function listen(common: CommonOptions, options: ListenOptions): Promise<void> {
  const json = common.json === true;
  if (options.forward !== undefined) {
    const { forwardEvents } = await import('./forward.js');
    return forwardEvents({ ...(await connect(common)), json }, options.forward, options);
  }
  const { receiveAsNewWebhook, receiveWithSecret } = await import('./receive.js');
  if (options.secret) return receiveWithSecret({ json }, options.secret, options);
  return receiveAsNewWebhook({ ...(await connect(common)), json }, options);
}
