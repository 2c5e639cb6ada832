import type { KafkaRecord, RecordBatch } from '#bus';
import { decodeTicket, type Ticket } from '#core';

export interface TicketRecord {
  ticket: Ticket;
  record: KafkaRecord;
}

/** Decodes a batch's tickets. A record that is not a ticket is marked as finished, and so skipped. */
export function readTickets({ partition, records }: RecordBatch): TicketRecord[] {
  const tickets = [];
  for (const record of records) {
    const ticket = decodeTicket(record.value);
    if (ticket) tickets.push({ ticket, record });
    else partition.finish(record);
  }
  return tickets;
}
