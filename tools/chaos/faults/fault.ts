import type { Dice } from '../dice.js';
import type { Installation } from '../installation/installation.js';
import type { Entry, Episode, Ledger } from '../ledger/ledger.js';
import type { Endpoint } from '../load/endpoints.js';

/** What a fault has to work with. */
export interface Scene extends Installation {
  dice: Dice;
  ledger: Ledger;
  episode: Episode;
  endpoints: Endpoint[];
  signal: AbortSignal;
  /** Publishes events to a partition of the unreplicated source, and waits until Kafka has them. */
  publishTo: (partition: number, count: number) => Promise<Entry[]>;
  wait: (ms: number) => Promise<void>;
  /** Waits until Hookline has finished all that is published by now. */
  settle: () => Promise<void>;
}

export interface Fault {
  kind: string;
  /** Its rough length, recovery included. This sets its share of the events, and the load drops if it overruns. */
  seconds: number;
  /** What it may repeat: nothing, what one process or all of them had not saved, or all since the backup. */
  repeats: 'nothing' | 'one process' | 'every process' | 'since the backup';
  /** A fault that stops a broker needs a Kafka that the run started. */
  stopsBroker?: boolean;
  /** Causes the fault, repairs what Hookline cannot, and describes what was affected. */
  inflict: (scene: Scene) => Promise<string>;
}
