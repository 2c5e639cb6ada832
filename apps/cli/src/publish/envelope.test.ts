import { expect, test } from '@jest/globals';
import { withTenant } from './envelope.js';

const withAcme = (event: string): string => withTenant(Buffer.from(event), ['acme']).toString();

test.each([
  ['{"data":{"tenant":"é"}}', '{"tenant":"acme","data":{"tenant":"é"}}'],
  ['{"type":"é", "tenant": null ,"data":1.10}', '{"type":"é", "tenant": "acme" ,"data":1.10}'],
])('%s names no tenant, and gets the given one', (event, expected) => {
  expect(withAcme(event)).toBe(expected);
});

test('several tenants are given as a list', () => {
  expect(String(withTenant(Buffer.from('{"data":1}'), ['a', 'b']))).toBe('{"tenants":["a","b"],"data":1}');
});

test.each([
  '{"tenant":"other"}',
  '{"tenants":["other"]}',
  '{"tenantId":"other"}',
  '{"tenant":null,"tenantid":"other"}',
  '{"tenant":"null"}',
  '{}',
  '[1]',
  '{"type":',
])('%s is left as it is', (event) => {
  expect(withAcme(event)).toBe(event);
});
