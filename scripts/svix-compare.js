import { prepare } from './prepare.js';
import { runHere } from './run-here.js';

await prepare();
await runHere('dist/tools/svix-compare/main.js', process.argv.slice(2));
