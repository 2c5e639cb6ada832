const DECIMAL = 'confluent.type; message Decimal { bytes value = 1; uint32 precision = 2; int32 scale = 3; }';

const enumOf = (name: string, values: string): string =>
  `google.type; enum ${name} { ${values
    .split(' ')
    .map((value, number) => `${value} = ${number};`)
    .join(' ')} }`;

const FILES = new Map(
  Object.entries({
    'confluent/type/decimal.proto': DECIMAL,
    // As the Python client names it.
    'confluent/types/decimal.proto': DECIMAL,
    'google/type/date.proto': 'google.type; message Date { int32 year = 1; int32 month = 2; int32 day = 3; }',
    'google/type/datetime.proto': `google.type; import "google/protobuf/duration.proto";
    message DateTime {
      int32 year = 1; int32 month = 2; int32 day = 3; int32 hours = 4; int32 minutes = 5; int32 seconds = 6; int32 nanos = 7;
      oneof time_offset { google.protobuf.Duration utc_offset = 8; TimeZone time_zone = 9; }
    }
    message TimeZone { string id = 1; string version = 2; }`,
    'google/type/dayofweek.proto': enumOf(
      'DayOfWeek',
      'DAY_OF_WEEK_UNSPECIFIED MONDAY TUESDAY WEDNESDAY THURSDAY FRIDAY SATURDAY SUNDAY',
    ),
    'google/type/decimal.proto': 'google.type; message Decimal { string value = 1; }',
    'google/type/interval.proto': `google.type; import "google/protobuf/timestamp.proto";
    message Interval { google.protobuf.Timestamp start_time = 1; google.protobuf.Timestamp end_time = 2; }`,
    'google/type/latlng.proto': 'google.type; message LatLng { double latitude = 1; double longitude = 2; }',
    'google/type/money.proto':
      'google.type; message Money { string currency_code = 1; int64 units = 2; int32 nanos = 3; }',
    'google/type/timeofday.proto':
      'google.type; message TimeOfDay { int32 hours = 1; int32 minutes = 2; int32 seconds = 3; int32 nanos = 4; }',
  }),
);

/** Registries know these files, and so list no reference for them. */
export function builtInFile(name: string): string | undefined {
  const text = FILES.get(name);
  return text && `syntax = "proto3"; package ${text}`;
}
