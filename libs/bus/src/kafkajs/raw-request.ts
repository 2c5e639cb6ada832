// For the requests and versions that kafkajs lacks. They are written out, and sent over its connections.
import { createRequire } from 'node:module';
import type { LowLevelBroker } from './low-level.js';

export interface Encoder {
  writeArray(values: string[], type: 'string'): Encoder;
  writeBoolean(value: boolean): Encoder;
  writeBuffer(value: Buffer): Encoder;
  writeInt32(value: number): Encoder;
  writeString(value: string): Encoder;
  writeUVarInt(value: number): Encoder;
  writeUVarIntString(value: string): Encoder;
}

export interface Decoder {
  readArray<Item>(readItem: () => Item): Item[];
  readBoolean(): boolean;
  readBytes(length?: number): Buffer | null;
  readInt16(): number;
  readInt32(): number;
  readInt64(): bigint;
  readString(): string;
  readUVarInt(): number;
  readUVarIntArray<Item>(readItem: () => Item): Item[];
  readUVarIntString(): string | null;
}

interface Api {
  apiName: string;
  apiKey: number;
  apiVersion: number;
}

const require = createRequire(import.meta.url);
export const Encoder = require('kafkajs/src/protocol/encoder') as new () => Encoder;
const Decoder = require('kafkajs/src/protocol/decoder') as new (bytes: Buffer) => Decoder;

export function supports(broker: LowLevelBroker, { apiKey, apiVersion }: Api): boolean {
  return (broker.versions[apiKey]?.maxVersion ?? 0) >= apiVersion;
}

/** Sends the request, and returns a decoder that starts just after the answer's correlation id. */
export async function ask(broker: LowLevelBroker, api: Api, request: Encoder): Promise<Decoder> {
  if (!supports(broker, api)) throw new Error(`the broker lacks version ${api.apiVersion} of ${api.apiName}`);
  const { bytes } = (await broker.connectionPool.send({
    request: { ...api, encode: () => request },
    response: { decode: (bytes: Buffer) => ({ bytes }), parse: (decoded: unknown) => decoded },
  })) as { bytes: Buffer };
  return new Decoder(bytes);
}

/** kafkajs's own error for one of the protocol's codes. */
export function errorOf(code: number): Error & { type: string } {
  const { createErrorFromCode } = require('kafkajs/src/protocol/error') as {
    createErrorFromCode: typeof errorOf;
  };
  return createErrorFromCode(code);
}
