// One job of the protocol in job/job.go.

import { PassThrough } from "node:stream";

export type Values = Record<string, string>;

export interface Serde {
  url: string;
  password: string;
  type: "AVRO" | "PROTOBUF" | "JSON";
  schema: string;
  references: { name: string; subject: string; version: number }[];
  descriptors: string;
  message: string;
  value: string;
  inHeader: boolean;
  payload: string;
  header: string | null;
}

export interface Spec {
  kind: string;
  library: string;
  bootstrap: string;
  clientId: string;
  security: {
    mechanism: string;
    user: string;
    password: string;
    caFile: string;
    certFile: string;
    keyFile: string;
  };
  topic: string;
  output: string;
  group: string;
  codec: "none" | "gzip" | "snappy" | "lz4" | "zstd";
  idempotent: boolean;
  headers?: Values;
  protocol: string;
  call: string;
  partitions: number;
  retention: string;
  serde: Serde;
}

export interface Outgoing {
  id: number;
  partition: number;
  key: string;
  value: string;
}

export type Command =
  | { job: number; op: "start"; spec: Spec }
  | { job: number; op: "send"; records: Outgoing[] }
  | { job: number; op: "stop" };

interface Fields {
  error?: string;
  id?: number;
  partition?: number;
  offset?: number;
  key?: string;
  value?: string;
  values?: Values;
}

export type Kinds = Record<string, (job: Job) => Promise<Values | undefined>>;

export class Job {
  readonly spec: Spec;
  readonly #id: number;
  readonly #sends = new PassThrough({ objectMode: true });
  readonly #stop = Promise.withResolvers<void>();
  readonly stopped = this.#stop.promise;
  running = true;

  constructor(id: number, spec: Spec) {
    this.#id = id;
    this.spec = spec;
  }

  obey(command: Command): void {
    if (command.op === "send") {
      this.#sends.write(command.records);
      return;
    }
    this.running = false;
    this.#sends.end();
    this.#stop.resolve();
  }

  emit(type: string, fields: Fields): void {
    process.stdout.write(`${JSON.stringify({ job: this.#id, type, ...fields })}\n`);
  }

  /** Reports the records of each send, given a function that returns each partition's first offset. */
  async eachSend(send: (records: Outgoing[]) => Promise<Map<number, number>>): Promise<void> {
    for await (const records of this.#sends as AsyncIterable<Outgoing[]>) {
      try {
        const next = await send(records);
        for (const { id, partition } of records) {
          const offset = next.get(partition) ?? -1;
          next.set(partition, offset + 1);
          this.emit("delivered", { id, partition, offset });
        }
      } catch (error) {
        for (const { id } of records) this.emit("delivered", { id, error: describe(error) });
      }
    }
  }
}

/** Names an error and those inside it. */
export function describe(error: unknown): string {
  const inner = error instanceof Error && "errors" in error && Array.isArray(error.errors) ? error.errors : [];
  return [String(error), ...inner.map(describe)].join("; ");
}
