import { expect, test } from '@jest/globals';
import { usageAsCsv } from './usage-csv.js';

const HEADER = 'tenant,events,deliveries,attempts,bytes\r\n';

function cellOf(tenant: string) {
  const csv = usageAsCsv({ data: [{ tenant, events: 1, deliveries: 2, attempts: 3, bytes: 5e12 }] });
  return csv.replace(HEADER, '').replace(',1,2,3,5000000000000\r\n', '');
}

test.each([
  ...['=1+1', '+1', '-1', '@SUM(A1)', '(1)', '$5', '.5', '#N/A', "'acme"],
  ...['007', '12345678901234567890', '1e5', '50%', '1/2', 'TRUE'],
  ...['2027-01', '2027-01-04T10:00:00Z', '10:30', '3 pm', 'MARCH1', 'sept-2', '1-Jan-27'],
])('the id %s is marked as text', (tenant) => {
  expect(cellOf(tenant)).toBe(`'${tenant}`);
});

test.each(['acme', 'org_42', '3m', 'may', 'market1', '550e8400-e29b-41d4-a716-446655440000'])(
  'the id %s is left alone',
  (tenant) => {
    expect(cellOf(tenant)).toBe(tenant);
  },
);

test('no part of an id can become a cell of its own', () => {
  expect(['a,=1', 'a;=1', 'a",=1'].map(cellOf)).toEqual(['"a,=1"', '"a;=1"', '"a"",=1"']);
});

test('a month without usage still has its header', () => {
  expect(usageAsCsv({ data: [] })).toBe(HEADER);
});
