import { execa } from 'execa';
import { stringify } from 'yaml';
import { inCheckout } from '../manual.js';
import { temporaryDirectory } from '../servers.js';

export const CHART = inCheckout('deploy/helm/hookline');

/** Runs Helm with none of the developer's own configuration, so that it can reach no cluster but the given one. */
export async function helm(
  args: string[],
  { values, kubeconfig = '/dev/null' }: { values?: object; kubeconfig?: string } = {},
): Promise<string> {
  const { stdout } = await execa('helm', [...args, ...(values ? ['--values', '-'] : [])], {
    input: stringify(values ?? {}, { version: '1.1' }),
    extendEnv: false,
    env: { PATH: process.env.PATH, KUBECONFIG: kubeconfig, HOME: await temporaryDirectory() },
  });
  return stdout;
}
