// Serves jobs with the Node clients.

import { createInterface } from "node:readline";
import { type Command, describe, Job, type Kinds } from "./job.ts";
import { kafkajs } from "./kafkajs.ts";
import { platformatic } from "./platformatic.ts";

const libraries: Record<string, Kinds> = { kafkajs, "@platformatic/kafka": platformatic };

// These take seconds to load, and few tests use them.
const registryClients: Record<string, string> = {
  "@confluentinc/schemaregistry": "./confluent_registry.ts",
  "@kafkajs/confluent-schema-registry": "./kafkajs_registry.ts",
};

async function run(job: Job): Promise<void> {
  try {
    const kinds: Kinds = libraries[job.spec.library] ?? (await import(registryClients[job.spec.library])).kinds;
    job.emit("done", { values: await kinds[job.spec.kind](job) });
  } catch (error) {
    job.emit("done", { error: describe(error) });
  }
}

const jobs = new Map<number, Job>();
for await (const line of createInterface({ input: process.stdin })) {
  const command: Command = JSON.parse(line);
  if (command.op === "start") {
    const job = new Job(command.job, command.spec);
    jobs.set(command.job, job);
    void run(job);
  } else {
    jobs.get(command.job)?.obey(command);
  }
}
process.exit(0);
