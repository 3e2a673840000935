import { readFileSync } from "node:fs";

const checkMs = 100;

/** Calls `ended` once if this process was started by npx, and that has ended. npm cannot pass on its own SIGKILL. */
export function whenNpxEnds(ended: () => void): void {
  // A script of package.json may leave kafsim in the background on purpose. Some versions of npm quote the command.
  if (process.env.npm_lifecycle_event !== "npx" || !/^'?kafsim\b/.test(process.env.npm_lifecycle_script ?? "")) return;
  const parent = process.ppid;
  const grandparent = parentOfShell(parent);
  const timer = setInterval(() => {
    if (process.ppid === parent && parentOfShell(parent) === grandparent) return;
    clearInterval(timer);
    ended();
  }, checkMs).unref();
}

/** npm runs a command with `sh -c`. The sh of macOS replaces itself with the command, and Debian's stays between the two. */
function parentOfShell(pid: number): string | undefined {
  try {
    if (readFileSync(`/proc/${pid}/cmdline`, "utf8").split("\0")[1] !== "-c") return undefined;
    return /^PPid:.*/m.exec(readFileSync(`/proc/${pid}/status`, "utf8"))?.[0];
  } catch {
    return undefined; // it has ended, or there is no /proc
  }
}
