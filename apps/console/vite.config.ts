import { defineConfig } from 'vite';
import { compression } from 'vite-plugin-compression2';

export default defineConfig({
  // Relative, so that a proxy can serve the console under any path.
  base: './',
  resolve: { tsconfigPaths: true },
  plugins: [compression({ include: /\.(js|css)$/ })],
  build: {
    outDir: '../../dist/apps/console',
    emptyOutDir: true,
    chunkSizeWarningLimit: 800,
    // The first with light-dark(), which cannot be rewritten for older ones while a script picks the scheme.
    target: ['chrome123', 'firefox120', 'safari17.5'],
    // React's libraries mark files for server rendering, which the console does not use.
    rolldownOptions: { checks: { moduleLevelDirective: false } },
    license: { fileName: 'licences.md' },
  },
  logLevel: 'warn',
});
