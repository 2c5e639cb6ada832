import { runProcessGroup } from './process-group.js';
import type { Role } from './roles.js';
import { runService } from './service.js';
import { untilStopSignal } from './stop-signal.js';

export interface ServeOptions {
  roles: readonly Role[];
  processes: number;
}

export function serve({ roles, processes }: ServeOptions): Promise<void> {
  const stopSignal = untilStopSignal();
  if (processes > 1) return runProcessGroup({ roles, count: processes }, stopSignal);
  return runService({ roles }, { stopSignal });
}
