"""mypy checks this file, and nothing runs it. An ignore that is not needed fails too."""

from datetime import timedelta

import kafsim


def use() -> int:
    with kafsim.start(brokers=3, topics=["orders:6"], tls=True, user=["app:secret"]) as cluster:
        with cluster.fault("delay", api="Produce", delay=timedelta(seconds=1)) as fault:
            hits: int = fault.hits
        cluster.fault("dleay")  # type: ignore[arg-type]
        cluster.fault("delay", apy="Produce")  # type: ignore[call-arg]
        cluster.produce("orders", {"id": 1}, b"raw", kafsim.Record(None, key="k"))
        cluster.topic("orders").partitions[0].leeder  # type: ignore[attr-defined]  # noqa: B018
        return hits + cluster.wait_group("billing", lag=0, timeout=5).lag
