/** Resolves at the first SIGINT or SIGTERM. Later ones are ignored: under npm, one Ctrl-C arrives twice. */
export function untilStopSignal(): Promise<void> {
  return new Promise((resolve) => {
    process.on('SIGINT', resolve).on('SIGTERM', resolve);
  });
}
