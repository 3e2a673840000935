#!/usr/bin/env node
import { spawn } from "node:child_process";
import { constants } from "node:os";
import { isatty } from "node:tty";
import { binaryPath, cannotRun } from "./binary.js";

function fail(error: Error): never {
  console.error(`kafsim: ${error.message}`);
  process.exit(1);
}

try {
  const path = binaryPath();
  const child = spawn(path, process.argv.slice(2), { stdio: "inherit" });
  child.on("error", (error) => fail(cannotRun(path, error)));
  child.on("exit", (status, signal) => process.exit(signal ? 128 + constants.signals[signal] : status));
  // A terminal sends Ctrl-C to both processes, so passing it on would send it twice.
  process.on("SIGINT", () => [0, 1, 2].some(isatty) || child.kill("SIGINT"));
  process.on("SIGTERM", () => child.kill("SIGTERM"));
  process.on("SIGHUP", () => child.kill("SIGHUP"));
} catch (error) {
  fail(error as Error);
}
