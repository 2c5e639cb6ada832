// Prints `N passed, N failed` summed over reports of `jest --json`, and fails unless tests ran and all passed.
import { existsSync, readFileSync } from 'node:fs';

/**
 * @typedef {object} JestReport
 * @property {number} numPassedTests
 * @property {number} numFailedTests
 * @property {number} numRuntimeErrorTestSuites
 */

let passed = 0;
let failed = 0;

for (const file of process.argv.slice(2)) {
  if (!existsSync(file)) {
    console.log(`jest did not write ${file}, which counts as one failure.`);
    failed++;
    continue;
  }
  /** @type {unknown} */
  const json = JSON.parse(readFileSync(file, 'utf8'));
  const report = /** @type {JestReport} */ (json);
  passed += report.numPassedTests;
  // A file that fails to load has no tests to count, so it counts as one failure.
  failed += report.numFailedTests + report.numRuntimeErrorTestSuites;
}

console.log(`${passed} passed, ${failed} failed`);
if (failed > 0 || passed === 0) process.exitCode = 1;
