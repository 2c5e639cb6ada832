import { readSettings } from '#core';
import type { Role } from './roles.js';
import { runService } from './service.js';
import { readSourceFile } from './source-file.js';
import { untilStopSignal } from './stop-signal.js';

export function serve(roles: readonly Role[]): Promise<void> {
  return runService(
    { settings: readSettings(process.env, readSourceFile(process.env)), roles },
    { stopSignal: untilStopSignal() },
  );
}
