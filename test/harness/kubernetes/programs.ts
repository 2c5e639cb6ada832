import which from 'which';

const PROGRAMS = ['helm', 'etcd', 'kube-apiserver', 'kube-controller-manager'];

export async function requireKubernetesPrograms(): Promise<void> {
  const paths = await Promise.all(PROGRAMS.map((program) => which(program, { nothrow: true })));
  const missing = PROGRAMS.filter((_, index) => !paths[index]);
  if (missing.length === 0) return;
  throw new Error(
    [
      `Not on the PATH: ${missing.join(', ')}. One way to get them:`,
      '  micromamba create -y -p ~/kubernetes -c conda-forge kubernetes-helm kubernetes-server etcd',
      '  export PATH=~/kubernetes/bin:$PATH',
    ].join('\n'),
  );
}
