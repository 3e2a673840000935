// The parts of the API's answers that the page reads. /openapi.json has them whole.

interface Status {
  kafkaVersion: string;
  clockAhead: string;
  brokers: Broker[];
  memoryBytes: number;
  memoryLimitBytes: number;
  memoryFull: boolean;
  refusedWrites: number;
  evictedRecords: number;
}

interface Broker {
  id: number;
  address: string;
  rack?: string;
  state: "running" | "frozen" | "killed" | "stopped";
  fenced: boolean;
  replicationPaused: boolean;
  replicationLag: string;
  leaders: number;
  connections: number;
}

interface Topic {
  name: string;
  internal: boolean;
  partitions: Partition[];
}

interface Partition {
  partition: number;
  leader: number;
  leaderEpoch: number;
  isr: number[];
  minIsr: number;
  highWatermark: number;
  replicas: { broker: number; logStartOffset: number; logEndOffset: number }[];
}

interface Member {
  id: string;
  clientId: string;
  instanceId?: string;
}

interface Group {
  id: string;
  type: string;
  state: string;
  assignor: string;
  lag: number;
  members: (Member & { assignment: Record<string, number[]> })[];
  partitions: { owner: string; lag: number }[];
  waitingFor: string[];
}

interface Rebalance {
  number: number;
  cause: string;
  member?: Member;
  reason?: string;
  outcome: string;
  tookMs: number;
  waits: { member: Member; for: string; atMs: number; tookMs: number }[];
  moves: { from?: Member; to?: Member; unownedMs: number }[];
}

interface StoredRecord {
  offset: number;
  timestamp?: number;
  key?: string | null;
  keyBase64?: string;
  value?: string | null;
  valueBase64?: string;
  headers?: { key: string; value?: string | null; valueBase64?: string }[];
}

type Fault = { id: number; action: string; hits: number; active: boolean } & Record<string, string | number | boolean>;

interface Finding {
  rule: string;
  severity: string;
  message: string;
  fix: string;
  count: number;
}

interface ClusterEvent {
  seq: number;
  time: string;
  level: string;
  kind: string;
  message: string;
}
