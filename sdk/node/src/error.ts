/** A refusal or a failure, in kafsim's own words. */
export class KafsimError extends Error {
  /** The HTTP status of a refused control: 404 if there is no such thing, 409 if a wait timed out. */
  declare readonly status?: number;

  constructor(message: string, options: { status?: number; cause?: unknown } = {}) {
    super(message, options);
    if (options.status !== undefined) this.status = options.status;
  }
}
KafsimError.prototype.name = "KafsimError";

/** Holds what was thrown, which may itself be undefined. */
export interface Failure {
  error: unknown;
}

export async function failureOf(action: () => unknown): Promise<Failure | undefined> {
  try {
    await action();
    return undefined;
  } catch (error) {
    return { error };
  }
}
