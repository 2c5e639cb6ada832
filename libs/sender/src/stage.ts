/** What a connection is doing. It completes the sentence "The attempt timed out while …". */
export type Stage =
  | 'looking up the host'
  | 'connecting'
  | 'connecting to the proxy'
  | 'waiting for the proxy to open a tunnel'
  | 'negotiating TLS'
  | 'waiting for an answer';

export type OnStage = (stage: Stage) => void;
