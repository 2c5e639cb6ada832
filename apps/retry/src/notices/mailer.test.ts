import { expect, it } from '@jest/globals';
import type { Notice } from '#store';
import { emailOf } from './mailer.js';

it.each([
  ['https://ana:secret@acme.test:8443/in?token=secret#secret', 'acme.test:8443', 'https://acme.test:8443/in'],
  ['kafka://broker.test:9092/orders', 'broker.test:9092', 'kafka://broker.test:9092/orders'],
  ['s3://acme/events', 'acme', 's3://acme/events'],
  ['eventbridge://eu-west-1/orders', 'eu-west-1', 'eventbridge://eu-west-1/orders'],
  ['amqps://rabbit.test/shop?queue=secret', 'rabbit.test', 'amqps://rabbit.test/shop'],
  ['pull:', 'your pull endpoint', 'Pull endpoint'],
])('names %s without its credentials or query', (url, host, address) => {
  const notice: Partial<Notice> = {
    kind: 'recovered',
    url,
    createdAt: new Date(),
    eventCount: 0,
    eventIds: [],
  };

  const { subject, text } = emailOf(notice as Notice);

  expect(subject).toBe(`Webhooks to ${host} are arriving again`);
  expect(text).toContain(`\nEndpoint: ${address}\n`);
  expect(text).not.toContain('secret');
});
