import tsconfig from './tsconfig.json' with { type: 'json' };

const sdkEntryPoints = Object.fromEntries(
  Object.entries(tsconfig.compilerOptions.paths).map(([name, [source]]) => [
    `^${name}$`,
    `<rootDir>/${String(source)}`,
  ]),
);

const typescript = {
  extensionsToTreatAsEsm: ['.ts'],
  modulePathIgnorePatterns: ['<rootDir>/dist', '<rootDir>/libs/sdk/dist'],
  moduleNameMapper: {
    ...sdkEntryPoints,
    '^#apps/([a-z-]+)$': '<rootDir>/apps/$1/src/index.ts',
    '^#(bus|core|local-stack|pipeline|registry|runtime|sdk|sender|store)$': '<rootDir>/libs/$1/src/index.ts',
    '^(\\.{1,2}/.*)\\.js$': '$1',
  },
  transform: {
    '\\.ts$': [
      '@swc/jest',
      {
        jsc: {
          target: 'es2023',
          parser: { syntax: 'typescript', decorators: true },
          transform: { legacyDecorator: true, decoratorMetadata: true },
        },
      },
    ],
  },
};

const unit = {
  ...typescript,
  displayName: 'unit',
  testMatch: ['<rootDir>/{apps,libs}/**/*.test.ts', '<rootDir>/test/**/*.unit.ts'],
};

const e2e = {
  ...typescript,
  displayName: 'e2e',
  testMatch: ['<rootDir>/test/**/*.test.ts', '<rootDir>/libs/*/test/**/*.e2e.ts'],
  globalSetup: '<rootDir>/test/harness/global-setup.ts',
  globalTeardown: '<rootDir>/test/harness/global-teardown.ts',
};

/** `npm run test:interop` and `npm run test:long` set this to the suffix of their files. */
const suite = process.env.TEST_SUITE;

export default {
  testTimeout: 120_000,
  maxWorkers: 2,
  testSequencer: '<rootDir>/scripts/test-sequencer.js',
  projects: suite ? [{ ...e2e, testMatch: [`<rootDir>/**/*.${suite}.ts`] }] : [unit, e2e],
};
