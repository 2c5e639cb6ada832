export interface FetchedPartition {
  abortedTransactions?: { producerId: string; firstOffset: string }[];
  messages: {
    offset: string;
    isControlRecord: boolean;
    /** A transaction's marker, or a record of an aborted transaction. */
    isHidden?: boolean;
    batchContext: { producerId: string; inTransaction: boolean };
  }[];
}

/**
 * Marks the records of aborted transactions as hidden. kafkajs's own filter takes any key of four zero bytes for
 * the end of the transaction, and notices only one transaction at each record.
 */
export function hideAbortedRecords(partition: FetchedPartition): void {
  if (!partition.abortedTransactions?.length) return;
  const latestFirst = partition.abortedTransactions.toSorted(
    (a, b) => Number(b.firstOffset) - Number(a.firstOffset),
  );
  const abortingProducers = new Set<string>();

  for (const message of partition.messages) {
    for (let next = latestFirst.at(-1); next && Number(next.firstOffset) <= Number(message.offset);) {
      abortingProducers.add(next.producerId);
      latestFirst.pop();
      next = latestFirst.at(-1);
    }
    const { producerId, inTransaction } = message.batchContext;
    if (message.isHidden) abortingProducers.delete(producerId);
    else message.isHidden = inTransaction && abortingProducers.has(producerId);
  }
  partition.abortedTransactions = [];
}
