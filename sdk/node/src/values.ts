import { types } from "node:util";

/** Milliseconds, or text such as "1.5s" or "7d". */
export type Duration = number | string;

/** Settings by Kafka's names, such as `{ "min.insync.replicas": 2 }`. */
export type Settings = Readonly<Record<string, string | number | boolean>>;

export function duration(value: Duration | undefined): string | undefined {
  return typeof value === "number" ? `${Number(value.toFixed(3))}ms` : value;
}

export function text(value: unknown): string {
  // Jest runs tests in a realm of their own, where instanceof fails.
  return types.isDate(value) ? value.toISOString() : String(value);
}

export function settings(values: Settings | undefined): Record<string, string> | undefined {
  return values && Object.fromEntries(Object.entries(values).map(([name, value]) => [name, String(value)]));
}

/** Escapes one part of a path. A server would resolve "." and "..", which are valid ids of groups. */
export function segment(value: string | number): string {
  return encodeURIComponent(value).replace(/^\.\.?$/, (dots) => "%2E".repeat(dots.length));
}
