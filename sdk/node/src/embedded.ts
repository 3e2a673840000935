import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import type { Socket } from "node:net";
import { createInterface } from "node:readline";
import { stripVTControlCharacters } from "node:util";
import { binaryPath, cannotRun } from "./binary.js";
import { type Failure, KafsimError } from "./error.js";
import { describe } from "./report.js";

const keptLogChars = 64 * 1024;
const sentMessageChars = 64 * 1024;

/** The line with which kafsim hands over a cluster. */
export interface Ready {
  bootstrap: string;
  http: string;
  env: Record<string, string>;
  timeoutMs?: number;
  warnings?: string[];
}

/** The last line of a search. */
interface Searched {
  report: { failures: { plan: string }[] | null };
  text: string;
}

/**
 * A kafsim process with --embedded. It ends when its standard input does, so it never outlives this one.
 * It keeps the event loop alive only while something waits for it.
 */
export class Embedded {
  /** The end of its standard error. */
  log = "";
  readonly #child: ChildProcessWithoutNullStreams;
  readonly #lines: AsyncIterator<string>;
  readonly #ended: Promise<number | string | KafsimError>;
  readonly #name: string;
  #waiters = 0;

  constructor(args: string[], name: string) {
    const path = binaryPath();
    const child = spawn(path, args, { env: { ...process.env, KAFSIM_EXPLORE_NAME: name }, windowsHide: true });
    this.#child = child;
    this.#name = name;
    this.#ended = new Promise((resolve) => {
      child.on("error", (error) => resolve(cannotRun(path, error)));
      child.on("close", (status, signal) => resolve(signal ?? status ?? 1));
    });
    // A write fails only if the process has ended, which its status explains.
    child.stdin.on("error", () => {});
    child.stderr.setEncoding("utf8").on("data", (text: string) => {
      this.log = (this.log + text).slice(-keptLogChars);
    });
    this.#lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  }

  /** The next line. If kafsim exits instead, this throws what it said. */
  async next<Line extends Ready | Searched = Ready | Searched>(): Promise<Line> {
    const line = await this.#waitFor(this.#lines.next());
    if (line.done || !line.value.startsWith("{")) throw this.failure(await this.end());
    const fields = JSON.parse(line.value);
    for (const warning of (fields as Ready).warnings ?? []) this.#warn(warning);
    return fields;
  }

  /** Says how the test on the last cluster ended. */
  answer(failure?: Failure): void {
    // On one line, since a search quotes one line of it.
    const message = failure && stripVTControlCharacters(describe(failure.error)).replace(/\s+/g, " ");
    this.#child.stdin.write(`${JSON.stringify({ passed: !failure, message: message?.slice(0, sentMessageChars) })}\n`);
  }

  /** Closes its input, and returns its status or the signal that ended it. */
  async end(): Promise<number | string> {
    this.#child.stdin.end();
    const status = await this.#waitFor(this.#ended);
    if (status instanceof KafsimError) throw status;
    for (const [warning] of this.log.matchAll(/(?<=^kafsim: warning: ).*/gm)) this.#warn(warning);
    return status;
  }

  failure(status: number | string): KafsimError {
    const ending = `kafsim ended with ${typeof status === "number" ? "status " : ""}${status}`;
    const log = this.log.trim();
    return new KafsimError(log && typeof status === "number" ? log : `${ending}\n${log}`.trim());
  }

  #warn(warning: string): void {
    process.emitWarning(this.#name ? `${this.#name}: ${warning}` : warning, "KafsimWarning");
  }

  async #waitFor<T>(promise: Promise<T>): Promise<T> {
    const child = this.#child;
    const handles = [child, ...([child.stdin, child.stdout, child.stderr] as Socket[])];
    if (this.#waiters++ === 0) for (const handle of handles) handle.ref();
    try {
      return await promise;
    } finally {
      if (--this.#waiters === 0) for (const handle of handles) handle.unref();
    }
  }
}
