"""A whole Kafka cluster in memory, for tests.

    with kafsim.start(brokers=3, topics=["orders:6"]) as cluster:
        producer = Producer({"bootstrap.servers": cluster.bootstrap_servers})

Under pytest, the fixture `kafsim` gives each test such a cluster. PYTEST_DONT_REWRITE
"""

from . import models
from ._binary import binary
from ._client import Client, connect
from ._cluster import Cluster, start
from ._errors import KafsimError, KafsimWarning, NotFoundError, WaitTimeoutError
from ._record import Record
from ._registry import SchemaReference, SchemaVersion

__all__ = [
    "Client",
    "Cluster",
    "KafsimError",
    "KafsimWarning",
    "NotFoundError",
    "Record",
    "SchemaReference",
    "SchemaVersion",
    "WaitTimeoutError",
    "binary",
    "connect",
    "models",
    "start",
]
