// All that this package knows of node:test, Vitest and Jest. It imports none of them.
import { relative, sep } from "node:path";

/** What node:test or Vitest passes to a test. Jest passes nothing. */
interface Context {
  name?: string;
  fullName?: string;
  after?: (hook: () => Promise<void>) => void;
  diagnostic?: (text: string) => void;

  task?: { name: string; fullTestName?: string };
  onTestFinished?: (hook: () => Promise<void>) => void;
}

interface ExpectState {
  testPath?: string;
  currentTestName?: string;
  currentConcurrentTestName?: () => string | undefined;
}

const jestKey = Symbol.for("$$jest-matchers-object");
const vitestKey = Symbol.for("expect-global");

const globals = globalThis as {
  [jestKey]?: { state: ExpectState };
  [vitestKey]?: { getState(): ExpectState };
  afterEach?: (hook: () => Promise<void>) => void;
};

/** A name that is the same in every run, whichever worker has the file. */
export function testName(context?: Context): string {
  const state = globals[jestKey]?.state ?? globals[vitestKey]?.getState();
  const path = state?.testPath ?? process.argv[1];
  const own = context?.after
    ? (context.fullName ?? context.name)
    : (context?.task?.fullTestName ?? context?.task?.name);
  const test = own ?? state?.currentConcurrentTestName?.() ?? state?.currentTestName;
  return [path && relative(process.cwd(), path).replaceAll(sep, "/"), test].filter(Boolean).join(" > ");
}

/** One call of a test function. */
export interface Call {
  name: string;
  /** Shows text beside the test's result. */
  note(text: string): void;
  /** Called if the runner gives up on the test, as at its timeout. It cleans up, and returns text for the failure. */
  onAbandoned?: () => Promise<string>;
}

/** Makes a function for a runner's `test`. It declares no parameter, which Jest would take for `done`. */
export function testFunction<Args extends unknown[]>(
  run: (call: Call, args: Args) => Promise<void>,
): (...args: Args) => Promise<void> {
  // Jest takes hooks only while it collects a file's tests.
  const jest = globals[jestKey]?.state;
  const jestHooks = new Map<string, () => Promise<void>>();
  if (jest && jest.currentTestName === undefined) globals.afterEach?.(async () => await jestHooks.get(testName())?.());

  return async (...args) => {
    const context = args.find(isContext);
    const call: Call = { name: testName(context), note: (text) => console.log(text) };
    if (context?.diagnostic) call.note = (text) => context.diagnostic?.(text);

    let running = true;
    const atEnd = async () => {
      if (!running || !call.onAbandoned) return;
      running = false;
      const text = await call.onAbandoned();
      // node:test shows only a test's first error.
      if (context?.diagnostic) call.note(text);
      else throw Object.assign(new Error(text), { stack: text });
    };
    if (context) (context.after ?? context.onTestFinished)?.call(context, atEnd);
    else jestHooks.set(call.name, atEnd);

    try {
      await run(call, args);
    } catch (error) {
      if (running) throw error;
    } finally {
      running = false;
    }
  };
}

/** A row of `test.each` comes as arguments too. */
function isContext(value: unknown): value is Context {
  const context = value as Context | null | undefined;
  return typeof (context?.diagnostic ?? context?.onTestFinished) === "function";
}
