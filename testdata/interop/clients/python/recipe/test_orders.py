import os
from collections.abc import Callable

import pytest
from confluent_kafka import Consumer, Producer, TopicPartition

SERVERS = {"bootstrap.servers": os.environ["KAFKA_BOOTSTRAP_SERVERS"]}


@pytest.mark.parametrize(("idempotent", "copies"), [(False, 2), (True, 1)])
def test_lost_response(kafsim: Callable[[str, object], None], idempotent: bool, copies: int) -> None:
    kafsim("/v1/faults", {"action": "drop-response", "api": "Produce", "times": 1})

    producer = Producer({**SERVERS, "enable.idempotence": idempotent})
    producer.produce("orders", b"order 1")
    assert producer.flush(60) == 0

    consumer = Consumer({**SERVERS, "group.id": "test"})
    assert consumer.get_watermark_offsets(TopicPartition("orders", 0)) == (0, copies)
    consumer.close()
