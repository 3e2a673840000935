package io.github.kafsim;

/** A broker's outage that closing ends. */
public final class ActiveOutage implements AutoCloseable {
  private final Kafsim kafsim;
  private final int broker;

  ActiveOutage(Kafsim kafsim, BrokerStatus broker) {
    this.kafsim = kafsim;
    this.broker = broker.id();
  }

  /** The id of the broker that is out. */
  public int broker() {
    return broker;
  }

  /** Starts or thaws the broker, unless it is back already. */
  @Override
  public void close() {
    String state = kafsim.status().brokers().stream().filter(status -> status.id() == broker).findAny().orElseThrow().state();
    if (state.equals("frozen")) {
      kafsim.thawBroker(broker);
    } else if (!state.equals("running")) {
      kafsim.startBroker(broker);
    }
  }
}
