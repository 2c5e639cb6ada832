import { SendFailure } from '#sender';
import type { ServiceCode } from '../services/service-client.js';

// AMQP's reply codes.
const ACCESS_REFUSED = 403;
const NOT_FOUND = 404;
const PRECONDITION_FAILED = 406;
const NOT_ALLOWED = 530;

type Closed = 'connection' | 'channel';

/** RabbitMQ rejects something by closing the channel or the connection, with a code and its own words. */
export function failureOfClose(closed: Closed, replyCode: number, text: string): SendFailure {
  const code = codeOf(closed, replyCode, text);
  const start =
    code === 'service.too_large' ? 'The message is too large for RabbitMQ' : `RabbitMQ closed the ${closed}`;
  return new SendFailure(code, `${start}: ${text}`);
}

function codeOf(closed: Closed, replyCode: number, text: string): ServiceCode {
  switch (replyCode) {
    case ACCESS_REFUSED:
      return closed === 'connection' ? 'service.credentials' : 'service.denied';
    case NOT_FOUND:
      return 'service.not_found';
    case PRECONDITION_FAILED:
      return /message size \d+ is larger than/.test(text) ? 'service.too_large' : 'service.misconfigured';
    case NOT_ALLOWED:
      if (text.includes('not found')) return 'service.not_found';
      return text.includes('refused for user') ? 'service.denied' : 'service.unavailable';
    default:
      return 'service.unavailable';
  }
}

/** Whether one message can have closed the channel by its size or its routing key, while others would be taken. */
export function isAboutOneMessage({ code, message }: Pick<SendFailure, 'code' | 'message'>): boolean {
  return code === 'service.too_large' || (code === 'service.denied' && message.includes('access to topic'));
}
