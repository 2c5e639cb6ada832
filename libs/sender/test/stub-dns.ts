import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { isIPv4, isIPv6 } from 'node:net';
import dnsPacket from 'dns-packet';

const SERVFAIL = 2;
const REFUSED = 5;

type Reply = string[] | Error;

interface StubDns {
  /** `ip:port`, as `dns.setServers` takes it. */
  address: string;
  /** The name in each query. One lookup makes two: A, then AAAA. */
  queries: string[];
  close(): Promise<void>;
}

function responseCodeOf(reply: Reply): number {
  if (Array.isArray(reply)) return 0;
  return reply.message === 'REFUSED' ? REFUSED : SERVFAIL;
}

/**
 * A DNS server on loopback. `answer` is called for each query, and those of its addresses that suit the
 * query's type are sent back. An Error is SERVFAIL, unless its message is REFUSED.
 */
export async function startStubDns(
  answer: (name: string, type: 'A' | 'AAAA') => Reply | Promise<Reply>,
  { ttlSeconds = 0 } = {},
): Promise<StubDns> {
  const socket = createSocket('udp4');
  const queries: string[] = [];
  let closed = false;

  async function respondTo(query: Buffer): Promise<Buffer> {
    const { id, questions } = dnsPacket.decode(query);
    const question = questions![0]!;
    const name = question.name.toLowerCase();
    const type = question.type === 'AAAA' ? 'AAAA' : 'A';
    queries.push(name);
    const reply = await answer(name, type);
    const addresses = Array.isArray(reply) ? reply.filter(type === 'A' ? isIPv4 : isIPv6) : [];
    return dnsPacket.encode({
      type: 'response',
      id,
      flags: dnsPacket.RECURSION_AVAILABLE | responseCodeOf(reply),
      questions,
      answers: addresses.map((data) => ({ type, name: question.name, ttl: ttlSeconds, data })),
    });
  }

  socket.on('message', (query, client) => {
    void respondTo(query).then((response) => {
      if (!closed) socket.send(response, client.port, client.address);
    });
  });
  await once(socket.bind(0, '127.0.0.1'), 'listening');

  return {
    address: `127.0.0.1:${socket.address().port}`,
    queries,
    async close() {
      closed = true;
      await once(socket.close(), 'close');
    },
  };
}
