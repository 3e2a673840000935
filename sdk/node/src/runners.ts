// All that this package knows of node:test, Vitest and Jest. It imports none of them.
import { relative, sep } from "node:path";

/** What node:test or Vitest passes to a test. Jest passes nothing. */
interface Context {
  name?: string;
  fullName?: string;
  after?: (hook: () => Promise<void>) => void;
  diagnostic?: (text: string) => void;
  error?: unknown;

  task?: { name: string; fullTestName?: string };
  onTestFinished?: (hook: () => Promise<void>) => void;
  onTestFailed?: (hook: () => Promise<void>) => void;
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
  afterAll?: (hook: () => Promise<void>) => void;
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
  const running = new Set<Call>();
  const abandon = async (call: Call, show: (text: string) => void) => {
    if (running.delete(call) && call.onAbandoned) show(await call.onAbandoned());
  };

  // Jest takes hooks only while it collects a file's tests, and runs no afterEach for a concurrent test.
  const jest = globals[jestKey]?.state;
  if (jest && jest.currentTestName === undefined) {
    globals.afterEach?.(async () => {
      for (const call of running) if (call.name === testName()) await abandon(call, fail);
    });
    globals.afterAll?.(async () => {
      await Promise.all([...running].map((call) => abandon(call, (text) => call.note(`${call.name}\n${text}`))));
    });
  }

  return async (...args) => {
    const context = args.find(isContext);
    const call: Call = { name: testName(context), note: context?.diagnostic?.bind(context) ?? console.log };
    // node:test shows only a test's first error.
    context?.after?.(() => abandon(call, call.note));
    context?.onTestFinished?.(() => abandon(call, fail));
    running.add(call);
    try {
      await run(call, args);
    } catch (error) {
      if (running.has(call)) throw error;
    } finally {
      running.delete(call);
    }
  };
}

/** Shows `report` with the result of a test if that fails. */
export function whenFailed(context: unknown, report: () => Promise<string>): void {
  if (!isContext(context)) {
    throw new TypeError("reportOnFailure takes the context of a test of node:test or Vitest; in Jest, use withReport");
  }
  context.after?.(async () => {
    if (context.error) context.diagnostic?.(await report());
  });
  context.onTestFailed?.(async () => fail(await report()));
}

function fail(text: string): never {
  throw Object.assign(new Error(text), { stack: text });
}

/** A row of `test.each` comes as arguments too. */
function isContext(value: unknown): value is Context {
  const context = value as Context | null | undefined;
  return typeof (context?.diagnostic ?? context?.onTestFinished) === "function";
}
