import { createServer, type Socket } from 'node:net';
import { listen } from '../../sender/test/fixtures.js';
import { Frames } from '../src/destinations/brokers/frames.js';
import { APIS, type ApiName } from '../src/destinations/kafka/requests.js';
import { Reader, int16, int32, string } from '../src/destinations/kafka/wire.js';

export interface MockCluster {
  id?: string | null;
  /** Their ids are their places. The broker itself, unless given. */
  brokers?: { host: string; port: number }[];
  /** Each partition's. */
  leaders?: number[];
  /** What writing to each partition gives. Null leaves it out of the response. */
  errors?: (number | null)[];
  /** Each gives a response's body, or nothing to keep silent. */
  instead?: Partial<Record<ApiName, (request: Reader, socket: Socket) => Buffer[] | undefined>>;
}

const array = (items: Buffer[][]) => [int32(items.length), ...items.flat()];

export function saslReply(text: string): Buffer[] {
  return [int16(0), int16(-1), int32(text.length), Buffer.from(text), Buffer.alloc(8)];
}

/** A broker that says whatever a test wants. `cluster` may be changed while it runs. */
export async function mockKafka(cluster: MockCluster = {}, host = '127.0.0.1') {
  const asked: ApiName[] = [];
  const written: number[] = [];
  const usual: MockCluster['instead'] = {
    ApiVersions: () => [
      int16(0),
      ...array(Object.values(APIS).map(({ key, version }) => [int16(key), int16(0), int16(version)])),
    ],
    SaslHandshake: () => [int16(0), int32(0)],
    Metadata(request) {
      const { id = 'customers-cluster', brokers = [{ host, port: listener.port }], leaders = [0] } = cluster;
      const partitions = leaders.map((leader, n) => [int16(0), int32(n), int32(leader), int32(0), int32(0)]);
      const topics = request.array('topics', 1, () => request.string());
      return [
        int32(0),
        ...array(brokers.map((broker, n) => [int32(n), string(broker.host), int32(broker.port), int16(-1)])),
        id === null ? int16(-1) : string(id),
        int32(0),
        ...array(topics.map((name) => [int16(0), string(name), Buffer.alloc(1), ...array(partitions)])),
      ];
    },
    Produce(request) {
      request.skip(12);
      const topic = request.string();
      const partitions = request.array('partitions', Infinity, () => {
        const partition = request.int32();
        request.skip(request.int32());
        written.push(partition);
        const error = cluster.errors?.[partition];
        return error === null ? [] : [[int32(partition), int16(error ?? 0), Buffer.alloc(24)]];
      });
      return [int32(1), string(topic), ...array(partitions.flat()), int32(0)];
    },
  };
  const server = createServer((socket) => {
    const frames = new Frames(4, (head) => 4 + head.readInt32BE());
    socket.on('data', (chunk: Buffer) => {
      for (const frame of frames.completedBy(chunk)) {
        const request = new Reader(frame.subarray(4));
        const [key, , id] = [request.int16(), request.int16(), request.int32(), request.string()];
        const api = (Object.keys(APIS) as ApiName[]).find((name) => APIS[name].key === key)!;
        asked.push(api);
        const parts = (cluster.instead?.[api] ?? usual[api])?.(request, socket);
        const body = parts && Buffer.concat([int32(id), ...parts]);
        if (body) socket.write(Buffer.concat([int32(body.length), body]));
      }
    });
  });
  const listener = await listen(server, { host });
  return { ...listener, host, address: `${host}:${listener.port}`, cluster, asked, written };
}
