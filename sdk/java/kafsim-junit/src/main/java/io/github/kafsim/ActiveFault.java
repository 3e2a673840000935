package io.github.kafsim;

/** A fault that closing removes. */
public final class ActiveFault implements AutoCloseable {
  private final Kafsim kafsim;
  private final int id;

  ActiveFault(Kafsim kafsim, int id) {
    this.kafsim = kafsim;
    this.id = id;
  }

  /** The number of requests that it has hit. Ask before closing. */
  public long hits() {
    return kafsim.faults().stream().filter(fault -> fault.id() == id).findAny()
        .orElseThrow(() -> new KafsimException("fault " + id + " has been removed", 404)).hits();
  }

  @Override
  public void close() {
    try {
      kafsim.removeFault(id);
    } catch (KafsimException e) {
      if (e.status() != 404) { // the block may have cleared the faults
        throw e;
      }
    }
  }
}
