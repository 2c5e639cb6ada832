// A registry knows these files itself, and so lists no reference for them.
import { readFileSync, readdirSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';

// Only the package's files are read. Its code would load a second protobufjs.
const GOOGLE_FILES = dirname(createRequire(import.meta.url).resolve('google-proto-files/package.json'));

const WELL_KNOWN =
  'any api descriptor duration empty field_mask source_context struct timestamp type wrappers';

/** Confluent's meta.proto is left out, since it defines only options. */
const CONFLUENT_FILES = new Map([
  [
    'confluent/type/decimal.proto',
    'message Decimal { bytes value = 1; uint32 precision = 2; int32 scale = 3; }',
  ],
  ['confluent/type/variant.proto', 'message Variant { bytes metadata = 1; bytes value = 2; }'],
  // As older Python clients name it.
  ['confluent/types/decimal.proto', 'import public "confluent/type/decimal.proto";'],
]);

export const BUILT_IN_FILES = [
  ...WELL_KNOWN.split(' ').map((name) => `google/protobuf/${name}.proto`),
  ...readdirSync(join(GOOGLE_FILES, 'google/type')).map((name) => `google/type/${name}`),
  ...CONFLUENT_FILES.keys(),
];

export function builtInFile(name: string): string | undefined {
  if (!BUILT_IN_FILES.includes(name)) return undefined;
  const confluent = CONFLUENT_FILES.get(name);
  return confluent
    ? `syntax = "proto3"; package confluent.type; ${confluent}`
    : readFileSync(join(GOOGLE_FILES, name), 'utf8');
}
