import { readFile } from 'node:fs/promises';
import { isIP } from 'node:net';

export const LOOPBACK_ADDRESSES: readonly string[] = ['127.0.0.1', '::1'];

const HOSTS_FILE =
  process.platform === 'win32' ? String.raw`C:\Windows\System32\drivers\etc\hosts` : '/etc/hosts';

export function isLocalhost(host: string): boolean {
  return /(^|\.)localhost\.?$/.test(host);
}

/** What getaddrinfo knows and Node's DNS resolver does not: the hosts file and the search domains. */
export class SystemNames {
  /** How long to wait for an answer about a search domain. */
  timeoutMs = 5000;

  private readonly hosts = new Map<string, string[]>();
  private searchDomains: string[] = [];
  private ndots = 1;

  constructor(hostsFile: string, resolvConf: string) {
    for (const [address = '', ...names] of wordsByLine(hostsFile)) {
      if (!isIP(address)) continue;
      for (const name of names) this.hosts.set(name, [...(this.hosts.get(name) ?? []), address]);
    }
    for (const [keyword, ...values] of wordsByLine(resolvConf)) {
      if (keyword === 'search' || keyword === 'domain') this.searchDomains = values.filter((v) => v !== '.');
      if (keyword === 'options') for (const option of values) this.setOption(option);
    }
  }

  /** The search domains belong to the system's DNS servers, so they are left out when others are used. */
  static async read({ searchDomains }: { searchDomains: boolean }): Promise<SystemNames> {
    const [hostsFile, resolvConf] = await Promise.all([
      readIfPresent(HOSTS_FILE),
      searchDomains ? readIfPresent('/etc/resolv.conf') : '',
    ]);
    return new SystemNames(hostsFile, resolvConf);
  }

  /** The addresses of a host that needs no DNS query. */
  addressesOf(host: string): readonly string[] | undefined {
    return isLocalhost(host) ? LOOPBACK_ADDRESSES : this.hosts.get(host.replace(/\.$/, ''));
  }

  /** The names to ask DNS for, in the order that resolv.conf(5) gives. */
  namesToQuery(host: string): string[] {
    if (host.endsWith('.')) return [host];
    const searched = this.searchDomains.map((domain) => `${host}.${domain}`);
    const dots = host.split('.').length - 1;
    return dots >= this.ndots ? [host, ...searched] : [...searched, host];
  }

  private setOption(option: string): void {
    const [, name, value] = /^(\w+):(\d+)$/.exec(option) ?? [];
    if (name === 'ndots') this.ndots = Number(value);
    if (name === 'timeout') this.timeoutMs = Math.max(1, Number(value)) * 1000;
  }
}

function readIfPresent(path: string): Promise<string> {
  return readFile(path, 'utf8').catch(() => '');
}

function wordsByLine(text: string): string[][] {
  return text
    .toLowerCase()
    .split('\n')
    .map((line) =>
      line
        .replace(/[#;].*/, '')
        .trim()
        .split(/\s+/),
    );
}
