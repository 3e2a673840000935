import { fileURLToPath } from "node:url";
import { type Duration, duration, type Settings } from "./values.js";

/** Each option is the flag of the same name. */
export interface ClusterOptions {
  /** The number of brokers, whose ids begin at 1. */
  brokers?: number | undefined;
  /** Topics to start with, as NAME[:PARTITIONS[:REPLICAS]]. */
  topics?: readonly string[] | undefined;
  /** Broker settings, by Kafka's names. */
  settings?: Settings | undefined;
  /** The release of Kafka to stand in for, such as "3.9". */
  kafkaVersion?: string | undefined;
  /** Use Kafka's own defaults and waits in place of the quick ones. */
  kafkaDefaults?: boolean | undefined;
  /** A YAML file, or a Kafka server.properties. */
  config?: string | URL | undefined;
  /** A snapshot file to start from, and for `reset` to return to. */
  snapshot?: string | URL | undefined;
  /** Repeats the random choices of the cluster whose `status()` gave it. */
  seed?: string | number | undefined;
  /** The first broker's port. By default all ports are free ones. */
  port?: number | undefined;
  /** Passwords by user. They turn on SASL PLAIN and SCRAM. */
  users?: Readonly<Record<string, string>> | undefined;
  /** Encrypt the brokers' ports. `env.KAFSIM_CA_FILE` then names the CA. */
  tls?: boolean | undefined;
  /** Any other flags, such as `["--acls"]`. */
  args?: readonly string[] | undefined;
  /** What plans and reports call the cluster. By default it is the test's file and name. */
  name?: string | undefined;
}

export interface StartOptions extends ClusterOptions {
  /** A plan that the explorer saved, for the cluster to follow. */
  plan?: string | URL | undefined;
}

export interface ExploreOptions extends ClusterOptions {
  /** The most plans to try; confirming and shrinking come on top. */
  runs?: number | undefined;
  /** Begin no new plan after so long. */
  for?: Duration | undefined;
  /** The time after which one run counts as hung. */
  timeout?: Duration | undefined;
  /** Fail a run on a finding of the audit too. */
  audit?: boolean | undefined;
  /** Add disturbances on which a correct application may fail. */
  harsh?: boolean | undefined;
  /** Try only these disturbances, or `client=`, `topic=`, `group=` or `api=` with a name. */
  only?: readonly string[] | undefined;
  /** Leave these out, as for `only`. */
  skip?: readonly string[] | undefined;
  /** The folder for each failure's plan, output and timeline. */
  out?: string | URL | undefined;
}

/** An unknown option becomes a flag too, which kafsim refuses. */
export function flags(options: StartOptions & ExploreOptions): string[] {
  const { args = [], name: _, topics, settings = {}, users = {}, ...rest } = options;
  const values = {
    topic: topics,
    set: Object.entries(settings).map(([key, value]) => `${key}=${value}`),
    user: Object.entries(users).map(([user, password]) => `${user}:${password}`),
  };
  const durations = { for: duration(rest.for), timeout: duration(rest.timeout) };
  return [...Object.entries(values), ...Object.entries({ ...rest, ...durations })]
    .flatMap(([option, value]) => {
      const flag = option.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);
      return [value ?? []].flat().map((item) => `--${flag}=${item instanceof URL ? fileURLToPath(item) : item}`);
    })
    .concat(args);
}
