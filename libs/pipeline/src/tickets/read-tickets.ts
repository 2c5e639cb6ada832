import type { KafkaRecord, RecordBatch } from '#bus';
import { decodeTicket, type Ticket } from '#core';

export interface TicketRecord {
  ticket: Ticket;
  record: KafkaRecord;
}

/** Anything else on a ticket topic names no delivery, and is finished at once. */
export function readTickets({ partition, records }: RecordBatch): TicketRecord[] {
  const tickets = [];
  for (const record of records) {
    const ticket = decodeTicket(record.value);
    if (ticket) tickets.push({ ticket, record });
    else partition.finish(record);
  }
  return tickets;
}
