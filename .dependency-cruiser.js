import { fileURLToPath } from 'node:url';

/** @type {import('dependency-cruiser').IConfiguration} */
export default {
  forbidden: [
    {
      name: 'libs-never-import-apps',
      severity: 'error',
      from: { path: '^libs/' },
      to: { path: '^apps/' },
    },
    {
      name: 'only-cli-imports-other-apps',
      severity: 'error',
      from: { path: '^apps/([^/]+)/', pathNot: '^apps/cli/' },
      to: { path: '^apps/', pathNot: '^apps/$1/' },
    },
    {
      name: 'only-bus-imports-kafkajs',
      severity: 'error',
      from: { pathNot: '^libs/bus/' },
      to: { path: '(^|/)node_modules/kafkajs/' },
    },
    {
      name: 'only-sender-imports-http-clients',
      severity: 'error',
      from: { pathNot: '^libs/sender/' },
      to: { path: '(^|/)node_modules/(axios|undici)/' },
    },
    {
      name: 'core-imports-no-other-lib',
      severity: 'error',
      from: { path: '^libs/core/' },
      to: { path: '^libs/', pathNot: '^libs/core/' },
    },
    {
      name: 'core-does-no-io',
      comment: 'Add a module to this list only if it touches no file, socket or process.',
      severity: 'error',
      from: { path: '^libs/core/', pathNot: ['\\.test\\.ts$', '^libs/core/test/'] },
      to: {
        pathNot: [
          '^(apps|libs)/',
          '^(node:)?(buffer|crypto|util)$',
          '(^|/)node_modules/(@types/)?(ipaddr\\.js|lru-cache|ms|yaml|zod)/',
        ],
      },
    },
    {
      name: 'sdk-stands-alone',
      comment: 'No other lib or server code. A package named here must be in libs/sdk/package.json too.',
      severity: 'error',
      from: { path: '^libs/sdk/src/', pathNot: '\\.test\\.ts$' },
      to: {
        dependencyTypesNot: ['core'],
        pathNot: ['^libs/sdk/', '(^|/)node_modules/(openapi-fetch|p-retry|@nestjs/common|rxjs)/'],
      },
    },
    {
      name: 'sdk-root-runs-in-a-browser',
      severity: 'error',
      from: { path: '^libs/sdk/src/index\\.ts$' },
      to: { path: ['^(node:)?[a-z_/]+$', '(^|/)node_modules/@nestjs/'], reachable: true },
    },
    {
      name: 'sdk-needs-nest-only-for-nest',
      severity: 'error',
      from: { path: '^libs/sdk/src/', pathNot: ['/nest[^/]*\\.ts$', '\\.test\\.ts$'] },
      to: { path: ['(^|/)node_modules/(@nestjs|rxjs)/', '^libs/sdk/src/.*/nest[^/]*\\.ts$'] },
    },
    {
      name: 'no-cycles',
      severity: 'error',
      from: {},
      to: { circular: true },
    },
    {
      name: 'imports-resolve-to-source',
      comment:
        'An import that is unresolved, or that resolves to the build, would slip past every other rule.',
      severity: 'error',
      from: {},
      to: { path: ['^#', '^@hookline/', '^dist/'] },
    },
  ],
  options: {
    doNotFollow: { path: 'node_modules' },
    exclude: { path: '^libs/sdk/dist/' },
    tsPreCompilationDeps: true,
    tsConfig: { fileName: fileURLToPath(new URL('tsconfig.json', import.meta.url)) },
    webpackConfig: { fileName: fileURLToPath(new URL('scripts/source-aliases.js', import.meta.url)) },
    enhancedResolveOptions: { exportsFields: ['exports'], conditionNames: ['import', 'node', 'default'] },
  },
};
