export { Sender, type OutboundRequest, type SenderOptions } from './sender.js';
export type { TlsSettings } from './tls/tls-settings.js';
export { SendFailure, failureOf } from './failure.js';
