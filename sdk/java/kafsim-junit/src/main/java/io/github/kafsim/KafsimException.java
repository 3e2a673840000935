package io.github.kafsim;

/** kafsim did not start, could not be reached or refused a call. The message has kafsim's own reason. */
public final class KafsimException extends RuntimeException {
  private static final long serialVersionUID = 1;

  private final int status;

  KafsimException(String message, int status) {
    super(message);
    this.status = status;
  }

  KafsimException(String message, Throwable cause) {
    super(message, cause);
    this.status = 0;
  }

  KafsimException(String message) {
    this(message, 0);
  }

  /** Keeps the thread's flag, for the callers above. */
  static KafsimException interrupted(InterruptedException cause) {
    Thread.currentThread().interrupt();
    return new KafsimException("interrupted while waiting for kafsim", cause);
  }

  /** The HTTP status of a refusal, such as 404 for what does not exist or 409 for a wait that timed out; otherwise 0. */
  public int status() {
    return status;
  }
}
