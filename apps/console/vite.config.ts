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
    license: { fileName: 'licences.md' },
  },
  logLevel: 'warn',
});
