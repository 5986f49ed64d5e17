/** A record's value as text. */
export type Value = string | null;

export interface CommandResult {
  line: string;
  ok: boolean;
  /** What Kafka would print. */
  output: string;
  /** Tideline's own advice. */
  hints: string[];
}

export interface NodeState {
  state: "up" | "down" | "paused";
  /** Brokers only; null until one has started. */
  broker_id?: number | null;
}

export interface ReplicaState {
  start: number;
  leo: number;
  hw: number;
  /** From `start` to `leo`, uncommitted records included. */
  values: Value[];
}

/** All but `replicas` is what ZooKeeper holds. */
export interface PartitionState {
  /** −1 for none. */
  leader: number;
  leader_epoch: number;
  ar: number[];
  isr: number[];
  /** By broker id. A broker that is down shows what its disk holds. */
  replicas: Record<string, ReplicaState>;
}

export interface GroupState {
  kind: "coordinator" | "zookeeper";
  /** Each consumer's partitions. */
  members: Record<string, string[]>;
  committed: Record<string, number>;
  /** This and the rest are absent for a group in ZooKeeper. −1 while no broker serves it. */
  coordinator?: number;
  state?: "Empty" | "PreparingRebalance" | "CompletingRebalance" | "Stable";
  generation?: number;
  assignor?: string | null;
}

export interface ConsumerState {
  received: Value[];
  /** The next offset that a poll returns, in each partition that it owns. */
  positions: Record<string, number>;
}

export interface ProducerState {
  sent: number;
  delivered: number;
  failed: number;
  /** Counted for each record and attempt. */
  retries: number;
  mean_latency_ms: number | null;
}

export interface Truncation {
  broker: number;
  partition: string;
  /** The LEO before and after. */
  from: number;
  to: number;
}

export type Cause =
  | "acknowledged-before-replication"
  | "high-watermark-truncation"
  | "unclean-election"
  | "stale-isr"
  | "disk-loss"
  | "producer-retry"
  | "edited-zookeeper"
  | "sequence-forgotten"
  | "retry-overtaken"
  | "late-request"
  | "committed-before-processing"
  | "processed-before-commit"
  | "no-committed-offset"
  | "offset-out-of-range"
  | "offset-edited"
  | "seek"
  | "read-beside-group"
  | "log-rewritten"
  | "unexplained";

export interface Audit {
  acknowledged: number;
  lost: Value[];
  duplicated: Value[];
  reordered: Value[];
  skipped: Value[];
  redelivered: Value[];
  diverged: { partition: string; offset: number; values: Record<string, Value>; cause: Cause }[];
  /** Each value of the five lists again, with its cause. */
  findings: {
    kind: "lost" | "duplicated" | "reordered" | "skipped" | "redelivered";
    partition: string;
    offset: number;
    value: Value;
    cause: Cause;
    /** The group that skipped it, or the consumer that had it again. */
    reader?: string;
  }[];
  /** What Kafka does not permit: bugs in Tideline. */
  violations: string[];
}

/** The cluster at one instant, as `tideline run --json` prints it. */
export interface State {
  /** Of this format. */
  version: number;
  profile: string;
  time_ms: number;
  /** The same for the same script, natively and in any browser. */
  digest: string;
  /** −1 for none. */
  controller: number;
  commands: CommandResult[];
  nodes: Record<string, NodeState>;
  partitions: Record<string, PartitionState>;
  groups: Record<string, GroupState>;
  consumers: Record<string, ConsumerState>;
  producers: Record<string, ProducerState>;
  truncations: Truncation[];
  audit: Audit;
}

export interface Tideline {
  /**
   * Runs a script at full speed, then leaves the page paused. It continues the current run unless
   * it begins with `cluster`. It rejects with the line and the cause if a line is refused or an
   * `expect` or `until` fails; the run so far is kept.
   */
  run(script: string): Promise<void>;
  state(): State;
  /**
   * Goes to this virtual time and pauses: to the end of that millisecond, or to the instant in it
   * at which a `run` ended. Past the end of the run, time passes until then.
   */
  seek(ms: number): Promise<void>;
  play(): void;
  /** Also cancels a `run` or `seek` that is under way. */
  pause(): void;
  /** The URL of this run, which opens paused at this moment. It throws past 1 MiB of script. */
  link(): string;
}

declare global {
  interface Window {
    /** Present once the first cluster is drawn. */
    tideline: Tideline;
  }
}
