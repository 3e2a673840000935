// The parts of the server's answers that the page reads.

interface Overview {
  now: number;
  /** Changes at a reset, a snapshot's load or a restart. */
  run: string;
  cluster: Status;
  unhealthyPartitions: number;
  userTopics: number;
  internalTopics: number;
  groups: number;
  faults: number;
  activeFaults: number;
  findings: number;
  connections: number;
  clientIds: number;
}

interface Status {
  kafkaVersion: string;
  clockAhead: string;
  brokers: Broker[];
  partitions: number;
  leaderlessPartitions: number;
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

interface Paged {
  total: number;
  offset: number;
}

interface Client {
  clientId: string;
  host: string;
  connections: number;
  brokers: number[];
}

interface Listener {
  name: string;
  protocol: string;
  mechanisms: string[];
  bootstrap: string;
  clientCertificate?: boolean;
}

interface Connection {
  listeners: Listener[];
  users: string[];
  caFile?: string;
}

interface Topic {
  name: string;
  id: string;
  internal: boolean;
  partitions: number;
  replicationFactor: number;
  cleanupPolicy: string;
  offsets: number;
  sizeBytes: number;
  leaderless: number;
  unhealthy: number;
}

interface Setting {
  name: string;
  value: string | null;
  default: string | null;
  source: string;
}

interface Partition {
  topic: string;
  partition: number;
  leader: number;
  leaderEpoch: number;
  isr: number[];
  logStartOffset: number;
  highWatermark: number;
  replicas: { broker: number; logStartOffset: number; logEndOffset: number }[];
  problems: string[];
}

/** A key, a value or a header's value. Null is Kafka's null. */
type Data = null | {
  size: number;
  text?: string;
  base64?: string;
  cut?: boolean;
  decoded?: string;
  decodedCut?: boolean;
  schema?: {
    subject?: string;
    version?: number;
    id?: number;
    guid?: string;
    type?: string;
    message?: string;
    warning?: string;
    error?: string;
  };
};

interface StoredRecord {
  partition: number;
  offset: number;
  timestamp: number;
  key: Data;
  value: Data;
  headers: { key: string; value: Data }[];
  headersOmitted?: number;
  transaction?: "committed" | "aborted" | "open";
  unreplicated?: boolean;
}

interface RecordPage {
  version: string;
  unchanged?: boolean;
  records: StoredRecord[];
  older?: string;
  newer?: string;
  searched: number;
  since?: number;
  until?: number;
  partial?: boolean;
  leaderless: number[];
}

interface Produced {
  records: { partition: number; offset: number }[];
  notices?: string[];
}

interface Group {
  id: string;
  type: string;
  state: string;
  protocolType: string;
  assignor: string;
  epoch: number;
  coordinator: number;
  members: number;
  topics: string[];
  topicCount: number;
  lag: number | null;
  knownLag: number;
  waitingFor: string[];
}

interface Member {
  id: string;
  clientId: string;
  instanceId?: string;
  host: string;
}

interface GroupMember extends Member {
  leader?: boolean;
  away?: boolean;
  assignment: Record<string, number[]>;
  partitions: number;
  revoking: number;
  lag: number | null;
  processId?: string;
  activeTasks?: string[];
  standbyTasks?: string[];
}

interface GroupPartition {
  topic: string;
  partition: number;
  owners: string[];
  committed: number | null;
  highWatermark: number | null;
  lag: number | null;
  acquired?: number;
}

interface GroupDetail extends Paged {
  group: Group;
  members: GroupMember[];
  topics: string[];
  partitions: GroupPartition[];
}

interface OffsetReset {
  topic: string;
  partition: number;
  from: number;
  to: number;
  clamped?: boolean;
}

interface Rebalance {
  number: number;
  time: string;
  cause: string;
  member?: Member;
  reason?: string;
  outcome: string;
  tookMs: number;
  waits: { member: Member; for: string; atMs: number; tookMs: number }[];
  moves: { from?: Member; to?: Member; unownedMs: number }[];
}

interface SubjectRow {
  subject: string;
  schemaType?: string;
  version: number;
  id: number;
  versions: number;
  compatibility: string;
}

interface Schema {
  subject: string;
  version: number;
  id: number;
  schemaType?: string;
  schema: string;
  references?: { name: string; subject: string; version: number }[];
}

type Fault = { id: number; action: string; hits: number; active: boolean } & Record<string, string | number | boolean>;

interface Choices {
  actions: string[];
  apis: string[];
  errors: string[];
}

interface Finding {
  rule: string;
  severity: string;
  message: string;
  fix: string;
  count: number;
  time: string;
  topic?: string;
  group?: string;
}

interface Audit {
  findings: Finding[];
  total: number;
  scan: null | { time: number; stale: boolean };
}

interface ClusterEvent {
  seq: number;
  time: string;
  level: string;
  kind: string;
  cause?: string;
  message: string;
}
