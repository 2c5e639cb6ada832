import { describe, expect, it } from '@jest/globals';
import { read, readBothWays, readOverHttp, rejected, type Written } from '../../test/records.js';

const attributes = { specversion: '1.0', id: '1', source: '/shop', type: 'paid', tenantid: 'acme' };
const { id } = read({}, { value: attributes }) as { id?: string };

const asHeaders = (prefix: string, change = (text: string) => text) =>
  Object.fromEntries(Object.entries(attributes).map(([name, text]) => [prefix + name, change(text)]));
const binary = (value: Written['value'], more = {}) => ({ value, headers: { ...asHeaders('ce-'), ...more } });
const structured = (more: object) => ({ value: { ...attributes, ...more } });

describe('a binary CloudEvent', () => {
  const value = '{"type":"card","data":{},"amount":5}';

  it.each([
    asHeaders('ce_'),
    asHeaders('ce-'),
    asHeaders('Ce-'),
    asHeaders('cloudEvents_'),
    asHeaders('ce-', (text) => `"${text}"`),
    { ...asHeaders('ce-'), ...asHeaders('ce_') },
    { ...asHeaders('ce-'), 'content-type': 'application/cloudevents+json' },
    { ...asHeaders('ce-'), 'content-type': 'application/x-www-form-urlencoded' },
  ])('with %j has its whole value as data', (headers) => {
    expect(readBothWays({ value, headers })).toMatchObject({ id, type: 'paid', tenant: 'acme', data: value });
  });

  it.each<[string, Written['value'], string]>([
    ['text/plain', '{"a":1}', '"{\\"a\\":1}"'],
    ['text/plain; charset=ISO-8859-1', Buffer.from('café', 'latin1'), '"café"'],
    ['application/json-seq', '1 2', '"1 2"'],
    ['application/vnd.shop+JSON; charset=utf-8', '[1.10]', '[1.10]'],
  ])('of type %s is read as it says', (type, written, data) => {
    expect(readBothWays(binary(written, { 'Content-Type': type }))).toMatchObject({ data });
  });

  it("takes Spring's contentType", () => {
    expect(read({}, binary('hi', { contentType: '"text/plain"' }))).toMatchObject({ data: '"hi"' });
  });

  it.each(['{"type":"application","subtype":"json"}', 'application/octet-stream'])(
    "keeps JSON as JSON when Spring's contentType is %s",
    (contentType) => {
      expect(read({}, binary(value, { contentType }))).toMatchObject({ data: value });
    },
  );

  it('is percent-decoded once over HTTP, and not at all from Kafka', () => {
    const written = binary('1', { 'ce-type': 'a%20b%2541%' });
    expect(readOverHttp(written)).toMatchObject({ type: 'a b%41%' });
    expect(read({}, written)).toMatchObject({ type: 'a%20b%2541%' });
    expect(readOverHttp(binary('1', { 'ce-id': '%C0%A0' }))).toEqual(rejected('ce-id is percent-encoded'));
  });

  it.each<[object, string]>([
    [{ ce_time: 'noon' }, 'ce_time must be'],
    [{ 'ce-tenant': 'other' }, 'ce-tenant differs from ce-tenantid'],
    [{ tenant: 'other' }, 'header.tenant differs from ce-tenantid'],
    [{ 'ce-tenantid': '' }, 'ce-tenantid must be'],
    [{ 'ce-tenantid': ['acme', 'other'] }, 'ce-tenantid is given twice'],
    [{ ce_type: 'refunded' }, 'ce_type differs from ce-type'],
    [{ 'ce-source': [] }, 'ce-source is required'],
    [{ 'ce-specversion': [] }, 'ce-specversion is required'],
  ])('with %j is refused', (headers, reason) => {
    expect(readBothWays(binary(value, headers))).toEqual(rejected(reason));
  });
});

describe('a structured CloudEvent', () => {
  const json = { datacontenttype: 'application/json' };

  it.each<[object, string]>([
    [{ ...json, data_base64: btoa('[1.10]'), data: null }, '[1.10]'],
    [{ ...json, data_base64: btoa('[1]'), data: [1] }, '[1]'],
    [{ data_base64: btoa('hi'), data: { 0: 104, 1: 105 } }, '"hi"'],
    [{ data_base64: null, data: 1 }, '1'],
    [{ ...json, specversion: '0.3', datacontentencoding: 'base64', data: btoa('[1.10]') }, '[1.10]'],
  ])('with %j has its data', (fields, data) => {
    expect(readBothWays(structured(fields))).toMatchObject({ id, tenant: 'acme', data });
  });

  it('may have its tenant in a header, but not another than its own', () => {
    const headers = { 'content-type': 'application/cloudevents+json', ...asHeaders('ce-') };
    expect(readBothWays({ ...structured({ tenantid: undefined, data: 1 }), headers })).toMatchObject({
      ...{ tenant: 'acme', data: '1' },
    });
    expect(readBothWays({ ...structured({ tenantid: 'other' }), headers })).toEqual(rejected('differs'));
  });

  it.each<[object, string]>([
    [{ tenant: 'other' }, 'tenant differs from tenantid'],
    [{ time: 'noon' }, 'time must be'],
    [{ id: {} }, 'id must be a string'],
    [{ data_base64: 'not base64!' }, 'data_base64 must be base64'],
    [{ data_base64: 'aGk=aGk=' }, 'data_base64 must be base64'],
    [{ data_base64: 5 }, 'data_base64 must be base64'],
    [{ data_base64: '/w==' }, 'data_base64 is neither JSON nor text'],
    [{ data_base64: btoa('hi'), data: 'bye' }, 'data_base64 differs from data'],
  ])('with %j is refused', (fields, reason) => {
    expect(readBothWays(structured(fields))).toEqual(rejected(reason));
  });
});

it.each([{ Data: { a: 1 } }, { dataBase64: 'eyJhIjoxfQ==', dataContentType: 'application/json' }])(
  'a structured CloudEvent keeps data that is spelt as in %j',
  (more) => {
    expect(readBothWays(structured(more))).toMatchObject({ data: '{"a":1}' });
  },
);

it('a tenant among `extensions` counts, and must agree with any other', () => {
  const extensions = { tenantid: 'nested' };
  expect(readBothWays(structured({ extensions, tenantid: undefined }))).toMatchObject({ tenant: 'nested' });
  expect(readBothWays(structured({ extensions }))).toEqual(rejected('extensions.tenantid differs'));
});
