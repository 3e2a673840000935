import { existsSync } from "node:fs";
import { join } from "node:path";
import { KafsimError } from "./error.js";

/** Finds kafsim: in KAFSIM_BIN, in this package as the built folder has it, or in the package for this platform. */
export function binaryPath(): string {
  if (process.env.KAFSIM_BIN) return process.env.KAFSIM_BIN;
  const platform = `${process.platform}-${process.arch}`;
  const file = process.platform === "win32" ? "kafsim.exe" : "kafsim";
  const inside = join(__dirname, "..", "bin", platform, file);
  if (existsSync(inside)) return inside;
  try {
    return require.resolve(`@kafsim/${platform}/${file}`);
  } catch (cause) {
    throw new KafsimError(
      `kafsim has no binary for ${platform}. Install it with its optional dependencies, ` +
        "or from a package that was built for this platform, or set KAFSIM_BIN.",
      { cause },
    );
  }
}

export function cannotRun(path: string, cause: Error): KafsimError {
  const source = process.env.KAFSIM_BIN ? ", which KAFSIM_BIN names" : "";
  return new KafsimError(`cannot run ${path}${source}: ${cause.message}`, { cause });
}
