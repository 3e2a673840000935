import { types } from "node:util";
import type { RecordSchema } from "./generated/models.js";

/** Text is stored as UTF-8, bytes as they are, null as Kafka's null, and anything else as JSON. */
export type Data = string | Uint8Array | number | boolean | object | null;

/** A record to produce. */
export interface NewRecord {
  key?: Data | undefined;
  value: Data;
  /** A list can repeat a name. */
  headers?: Readonly<Record<string, Data>> | readonly { key: string; value: Data }[] | undefined;
  /** By default, where the Java client would put it. */
  partition?: number | undefined;
  timestamp?: Date | number | undefined;
}

/** A record of a topic. */
export interface StoredRecord {
  partition: number;
  offset: number;
  /** Milliseconds after 1970, or -1 if it has none. */
  timestamp: number;
  /** `keyBytes`, read as UTF-8. */
  key: string | null;
  /** `valueBytes`, read as UTF-8. */
  value: string | null;
  /** The last of `rawHeaders` with each name, read as UTF-8. */
  headers: Record<string, string | null>;
  keyBytes: Buffer | null;
  valueBytes: Buffer | null;
  rawHeaders: { key: string; value: Buffer | null }[];
  /** These four are set by the option `decode`, if the bytes name a schema of the registry. */
  decodedKey?: unknown;
  decodedValue?: unknown;
  keySchema?: RecordSchema;
  valueSchema?: RecordSchema;
}

interface WireValue {
  value?: string | null;
  valueBase64?: string;
}

export interface WireRecord
  extends WireValue,
    Pick<StoredRecord, "partition" | "offset" | "decodedKey" | "decodedValue" | "keySchema" | "valueSchema"> {
  timestamp?: number;
  key?: string | null;
  keyBase64?: string;
  headers?: (WireValue & { key: string })[];
}

export function writeRecord(record: NewRecord | string | Uint8Array): object {
  if (typeof record === "string" || types.isUint8Array(record)) return field("value", record);
  const { key, value, headers = [], ...rest } = record;
  const pairs = Array.isArray(headers) ? headers : Object.entries(headers).map(([key, value]) => ({ key, value }));
  return {
    ...rest,
    ...field("key", key),
    ...field("value", value),
    headers: pairs.map((header) => ({ key: header.key, ...field("value", header.value) })),
  };
}

function field(name: string, data: Data | undefined): object {
  return types.isUint8Array(data) ? { [`${name}Base64`]: Buffer.from(data).toString("base64") } : { [name]: data };
}

export function readRecord(record: WireRecord): StoredRecord {
  const { key, keyBase64, value, valueBase64, headers = [], timestamp = -1, ...rest } = record;
  const keyBytes = bytes(key, keyBase64);
  const valueBytes = bytes(value, valueBase64);
  const rawHeaders = headers.map((header) => ({ key: header.key, value: bytes(header.value, header.valueBase64) }));
  return {
    ...rest,
    timestamp,
    key: keyBytes?.toString() ?? null,
    value: valueBytes?.toString() ?? null,
    headers: Object.fromEntries(rawHeaders.map((header) => [header.key, header.value?.toString() ?? null])),
    keyBytes,
    valueBytes,
    rawHeaders,
  };
}

function bytes(text: string | null | undefined, base64: string | undefined): Buffer | null {
  if (base64 !== undefined) return Buffer.from(base64, "base64");
  return typeof text === "string" ? Buffer.from(text) : null;
}
