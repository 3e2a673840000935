import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { connect } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { setTimeout } from "node:timers/promises";
import { Kafka, logLevel, Partitioners } from "kafkajs";

export function tempDir(t) {
  const dir = mkdtempSync(join(tmpdir(), "kafsim-node-"));
  t.after(() => rmSync(dir, { recursive: true }));
  return dir;
}

export function kafka(kafsim) {
  const retry = { initialRetryTime: 10 };
  return new Kafka({ brokers: kafsim.brokers, clientId: "shop", logLevel: logLevel.NOTHING, retry });
}

export async function producer(kafsim, options) {
  const made = kafka(kafsim).producer({ createPartitioner: Partitioners.DefaultPartitioner, ...options });
  kafsim.defer(() => made.disconnect());
  await made.connect();
  return made;
}

/** Starts Node in the package's folder, where "kafsim" is this package. */
export function node(args, env = {}) {
  return spawn(process.execPath, args, { cwd: new URL("..", import.meta.url), env: { ...process.env, ...env } });
}

export async function finish(child) {
  const [stdout, stderr, [status]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, "close")]);
  return { stdout, stderr, status };
}

export function listens(url) {
  const { hostname, port } = new URL(url);
  const socket = connect(port, hostname);
  return once(socket, "connect")
    .then(
      () => true,
      () => false,
    )
    .finally(() => socket.destroy());
}

export async function until(condition) {
  while (!(await condition())) await setTimeout(10);
}
