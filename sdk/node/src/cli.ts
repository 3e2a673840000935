#!/usr/bin/env node
import { spawn } from "node:child_process";
import { constants } from "node:os";
import { isatty } from "node:tty";
import { binaryPath, cannotRun } from "./binary.js";
import { whenNpxEnds } from "./npx.js";

/** How long kafsim has to stop cleanly once npx has gone. */
const graceMs = 5000;

function fail(error: Error): never {
  console.error(`kafsim: ${error.message}`);
  process.exit(1);
}

try {
  const path = binaryPath();
  const child = spawn(path, process.argv.slice(2), {
    // kafsim exits when the fourth closes, and so with this process even if that is killed.
    stdio: ["inherit", "inherit", "inherit", "pipe"],
    env: { ...process.env, KAFSIM_WRAPPED: "1" },
  });
  child.on("error", (error) => fail(cannotRun(path, error)));
  child.on("exit", (status, signal) => process.exit(signal ? 128 + constants.signals[signal] : status));
  // A terminal sends Ctrl-C to both processes, so passing it on would send it twice.
  process.on("SIGINT", () => [0, 1, 2].some(isatty) || child.kill("SIGINT"));
  process.on("SIGTERM", () => child.kill("SIGTERM"));
  process.on("SIGHUP", () => child.kill("SIGHUP"));
  whenNpxEnds(() => {
    child.kill("SIGTERM");
    setTimeout(() => process.exit(1), graceMs);
  });
} catch (error) {
  fail(error as Error);
}
