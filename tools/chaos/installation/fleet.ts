import { join } from 'node:path';
import { startServe, type ServeProcess } from '../../rig/serve-process.js';

export const ROLES = ['api', 'ingest', 'delivery', 'retry'] as const;
export type Role = (typeof ROLES)[number];

interface Member extends ServeProcess {
  role: Role;
  /** Also the name of its log. */
  name: string;
}

interface FleetOptions {
  environment: Record<string, string>;
  nodeFlags: string[];
  logDirectory: string;
  signal: AbortSignal;
}

/** The `hookline serve` processes, each with one role. */
export class Fleet {
  /** The processes that ended though nothing told them to. */
  readonly crashes: string[] = [];
  private readonly serving = new Set<Member>();
  private readonly starts: Promise<ServeProcess>[] = [];

  constructor(private readonly options: FleetOptions) {}

  /** Oldest first. */
  members(role?: Role): Member[] {
    return [...this.serving].filter((member) => !role || member.role === role);
  }

  async start(role: Role): Promise<Member> {
    const { environment, nodeFlags, logDirectory, signal } = this.options;
    const name = `${role}-${this.starts.length}`;
    const logFile = join(logDirectory, `${name}.log`);
    // Delivery processes ingest too, so that some deliveries take the shortcut and others go by ticket.
    const roles = role === 'delivery' ? 'delivery,ingest' : role;
    const starting = startServe(environment, { nodeFlags, signal, role: roles, logFile });
    this.starts.push(starting);
    const member = { ...(await starting), role, name };
    this.serving.add(member);
    void member.ended.then((end) => {
      if (this.serving.delete(member)) this.crashes.push(`${name} ended by itself, with ${end}`);
    });
    return member;
  }

  stop(member: Member): Promise<void> {
    this.serving.delete(member);
    return member.stop();
  }

  async kill(member: Member): Promise<void> {
    this.serving.delete(member);
    member.signal('SIGKILL');
    await member.ended;
  }

  /** Ends them all, even those that are frozen or still starting. */
  async close(): Promise<void> {
    await Promise.allSettled(
      this.starts.map(async (starting) => {
        const process = await starting;
        process.signal('SIGKILL');
        await process.ended;
      }),
    );
  }
}
