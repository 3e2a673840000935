import { inspect, types } from "node:util";
import type { Audit, Event, Group } from "./generated/models.js";

const shownEvents = 20;
const shownGroups = 10;

/** A heading with its lines, or nothing if there are none. Names come from clients, so control characters are escaped. */
export function section(heading: string, lines: string[]): string[] {
  const escaped = (char: string) => `\\x${char.charCodeAt(0).toString(16).padStart(2, "0")}`;
  return lines.length === 0 ? [] : [heading, ...lines.map((line) => `  ${line.replace(/\p{Cc}/gu, escaped)}`)];
}

export function findingLines(audit: Audit): string[] {
  return [...audit.findings, ...(audit.notices ?? [])].flatMap((finding) => [
    `${finding.severity} ${finding.rule}: ${finding.message}${finding.count > 1 ? ` (${finding.count} times)` : ""}`,
    `  Fix: ${finding.fix}`,
  ]);
}

export function groupLines(groups: Group[]): string[] {
  return groups.slice(0, shownGroups).map(({ id, state, members, lag, waitingFor }) => {
    const waiting = waitingFor?.length ? `, waiting for ${waitingFor.join("; ")}` : "";
    return `${id}: ${state}, members ${members.length}, lag ${lag}${waiting}`;
  });
}

export function eventLines(events: Event[]): string[] {
  return events
    .filter((event) => event.level !== "debug")
    .slice(-shownEvents)
    .map((event) => `${new Date(event.time).toISOString().slice(11)} ${event.kind}: ${event.message}`);
}

/** Adds text to an error itself where it can, so that the runner still shows an assertion's difference. */
export function annotate(thrown: unknown, text: string): Error {
  if (!types.isNativeError(thrown) || !Object.isExtensible(thrown) || Object.isSealed(thrown)) {
    return new Error(`${describe(thrown)}\n\n${text}\n`, { cause: thrown });
  }
  const stack = thrown.stack ?? "";
  const message = `${thrown.message.trimEnd()}\n\n${text}\n`;
  const shown = thrown.message !== "" && stack.includes(thrown.message);
  const changes = {
    stack: shown ? stack.replace(thrown.message, () => message) : `${stack}\n\n${text}`,
    message,
    // Jest leaves out a message that node:assert has generated.
    ...("generatedMessage" in thrown && { generatedMessage: false }),
  };
  for (const [name, value] of Object.entries(changes)) {
    Reflect.defineProperty(thrown, name, { value, writable: true, configurable: true });
  }
  return thrown;
}

export function describe(thrown: unknown): string {
  return types.isNativeError(thrown) || thrown instanceof Error ? String(thrown) : inspect(thrown);
}
