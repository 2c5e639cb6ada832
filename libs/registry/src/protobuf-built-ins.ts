// A registry knows these files itself, and so lists no reference for them.
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';

/** Each field is a type and a name. They are numbered from 1, in their order. */
function message(name: string, fields: string, rest = ''): string {
  const numbered = fields.split(', ').map((field, index) => `${field} = ${index + 1};`);
  return `message ${name} { ${numbered.join(' ')} ${rest} }`;
}

function enumOf(name: string, values: string): string {
  const numbered = values.split(' ').map((value, index) => `${value} = ${index};`);
  return `enum ${name} { ${numbered.join(' ')} }`;
}

export const WRAPPED = ['Double', 'Float', 'Int64', 'UInt64', 'Int32', 'UInt32', 'Bool', 'String', 'Bytes'];

/** A file's directory is its package. Confluent's meta.proto is left out, since it defines only options. */
const DEFINITIONS: Record<string, Record<string, string>> = {
  'google/protobuf': {
    any: message('Any', 'string type_url, bytes value'),
    duration: message('Duration', 'int64 seconds, int32 nanos'),
    empty: 'message Empty {}',
    field_mask: message('FieldMask', 'repeated string paths'),
    struct: `${message('Struct', 'map<string,Value> fields')}
      message Value { oneof kind {
        NullValue null_value = 1; double number_value = 2; string string_value = 3;
        bool bool_value = 4; Struct struct_value = 5; ListValue list_value = 6;
      } }
      ${enumOf('NullValue', 'NULL_VALUE')} ${message('ListValue', 'repeated Value values')}`,
    timestamp: message('Timestamp', 'int64 seconds, int32 nanos'),
    wrappers: WRAPPED.map((kind) => message(`${kind}Value`, `${kind.toLowerCase()} value`)).join(' '),
  },
  'google/type': {
    calendar_period: enumOf(
      'CalendarPeriod',
      'CALENDAR_PERIOD_UNSPECIFIED DAY WEEK FORTNIGHT MONTH QUARTER HALF YEAR',
    ),
    color: `import "google/protobuf/wrappers.proto";
      ${message('Color', 'float red, float green, float blue, google.protobuf.FloatValue alpha')}`,
    date: message('Date', 'int32 year, int32 month, int32 day'),
    datetime: `import "google/protobuf/duration.proto";
      ${message(
        'DateTime',
        'int32 year, int32 month, int32 day, int32 hours, int32 minutes, int32 seconds, int32 nanos',
        'oneof time_offset { google.protobuf.Duration utc_offset = 8; TimeZone time_zone = 9; }',
      )}
      ${message('TimeZone', 'string id, string version')}`,
    dayofweek: enumOf(
      'DayOfWeek',
      'DAY_OF_WEEK_UNSPECIFIED MONDAY TUESDAY WEDNESDAY THURSDAY FRIDAY SATURDAY SUNDAY',
    ),
    decimal: message('Decimal', 'string value'),
    expr: message('Expr', 'string expression, string title, string description, string location'),
    fraction: message('Fraction', 'int64 numerator, int64 denominator'),
    interval: `import "google/protobuf/timestamp.proto";
      ${message('Interval', 'google.protobuf.Timestamp start_time, google.protobuf.Timestamp end_time')}`,
    latlng: message('LatLng', 'double latitude, double longitude'),
    localized_text: message('LocalizedText', 'string text, string language_code'),
    money: message('Money', 'string currency_code, int64 units, int32 nanos'),
    month: enumOf(
      'Month',
      'MONTH_UNSPECIFIED JANUARY FEBRUARY MARCH APRIL MAY JUNE JULY AUGUST SEPTEMBER OCTOBER NOVEMBER DECEMBER',
    ),
    phone_number: `message PhoneNumber {
      ${message('ShortCode', 'string region_code, string number')}
      oneof kind { string e164_number = 1; ShortCode short_code = 2; }
      string extension = 3;
    }`,
    postal_address: message(
      'PostalAddress',
      'int32 revision, string region_code, string language_code, string postal_code, string sorting_code, ' +
        'string administrative_area, string locality, string sublocality, repeated string address_lines, ' +
        'repeated string recipients, string organization',
    ),
    quaternion: message('Quaternion', 'double x, double y, double z, double w'),
    timeofday: message('TimeOfDay', 'int32 hours, int32 minutes, int32 seconds, int32 nanos'),
  },
  'confluent/type': {
    decimal: message('Decimal', 'bytes value, uint32 precision, int32 scale'),
    variant: message('Variant', 'bytes metadata, bytes value'),
  },
  // As older Python clients name it.
  'confluent/types': { decimal: 'import public "confluent/type/decimal.proto";' },
};

const FILES = new Map<string, string>();
for (const [directory, files] of Object.entries(DEFINITIONS)) {
  for (const [name, text] of Object.entries(files)) {
    FILES.set(
      `${directory}/${name}.proto`,
      `syntax = "proto3"; package ${directory.replace('/', '.')}; ${text}`,
    );
  }
}

const SHIPPED_BY_PROTOBUFJS = ['api', 'descriptor', 'source_context', 'type'].map(
  (name) => `google/protobuf/${name}.proto`,
);

export const BUILT_IN_FILES = [...FILES.keys(), ...SHIPPED_BY_PROTOBUFJS];

export function builtInFile(name: string): string | undefined {
  if (!SHIPPED_BY_PROTOBUFJS.includes(name)) return FILES.get(name);
  return readFileSync(createRequire(import.meta.url).resolve(`protobufjs/${name}`), 'utf8');
}
