"""What the applications read from the environment."""

import os

BOOTSTRAP = os.environ["KAFKA_BOOTSTRAP_SERVERS"]
MENDED = os.environ.get("MENDED") == "1"

# librdkafka otherwise asks about a topic that it did not find only after five minutes.
LIBRDKAFKA: dict[str, str | int] = {
    "bootstrap.servers": BOOTSTRAP,
    "topic.metadata.refresh.interval.ms": 1000,
    "reconnect.backoff.max.ms": 500,
}
