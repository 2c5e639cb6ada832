export { Sender, type SenderOptions } from './sender.js';
export type { OutboundRequest } from './http/undici-adapter.js';
export type { TlsSettings } from './tls/tls-settings.js';
export { SendFailure, failureOf } from './failure.js';
