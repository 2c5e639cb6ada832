// npm's `prepare` hook, the only one that builds a package that is installed from a git URL.
// npm also calls it for `npm ci` and `npx hookline`, which must not build, and the Dockerfile's `npm ci` has
// no other script to import.
if (['install', 'pack', 'publish'].includes(process.env.npm_command ?? '')) {
  const { prepare } = await import('./prepare.js');
  await prepare();
}
