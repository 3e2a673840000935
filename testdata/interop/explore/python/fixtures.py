"""Sound Kafka code that the tests share."""

import time
import uuid
from collections.abc import Iterable, Iterator

from confluent_kafka import OFFSET_BEGINNING, Consumer, KafkaError, KafkaException, Producer, TopicPartition
from confluent_kafka.admin import AdminClient, NewTopic

from settings import LIBRDKAFKA

PATIENCE = 20


def patiently() -> Iterator[None]:
    """Yields until the test has waited too long, and then fails it."""
    deadline = time.monotonic() + PATIENCE
    while time.monotonic() < deadline:
        yield
    raise TimeoutError(f"not done in {PATIENCE} s")


def random_name(prefix: str) -> str:
    return f"{prefix}-{uuid.uuid4().hex[:12]}"


def create_topic(name: str) -> str:
    admin = AdminClient({**LIBRDKAFKA})
    topic = NewTopic(name, 1, 3, config={"min.insync.replicas": "2"})
    for _ in patiently():
        try:
            admin.create_topics([topic])[name].result()
            break
        except KafkaException as failure:
            if failure.args[0].code() == KafkaError.TOPIC_ALREADY_EXISTS:
                break
            time.sleep(0.1)
    return name


def write(topic: str, values: Iterable[str]) -> None:
    producer = Producer({**LIBRDKAFKA, "enable.idempotence": True, "batch.num.messages": 20})
    reports: list[KafkaError | None] = []
    for value in values:
        producer.produce(topic, value.encode(), on_delivery=lambda error, _: reports.append(error))
    assert producer.flush(PATIENCE) == 0
    assert not any(reports), reports


def read_all(topic: str) -> list[str]:
    consumer = Consumer({**LIBRDKAFKA, "group.id": "test", "enable.auto.commit": False, "fetch.wait.max.ms": 100})
    try:
        end = end_offset(consumer, topic)
        consumer.assign([TopicPartition(topic, 0, OFFSET_BEGINNING)])
        values: list[str] = []
        for _ in patiently():
            if len(values) >= end:
                break
            values += poll(consumer, 0.1)
        return values
    finally:
        consumer.close()


def poll(consumer: Consumer, timeout: float) -> list[str]:
    """Returns the next value, if one comes. The client recovers from the errors that it reports here."""
    message = consumer.poll(timeout)
    return [] if message is None or message.error() else [(message.value() or b"").decode()]


def end_offset(consumer: Consumer, topic: str) -> int:
    for _ in patiently():
        try:
            return consumer.get_watermark_offsets(TopicPartition(topic, 0), timeout=3)[1]
        except KafkaException:
            time.sleep(0.1)
    raise AssertionError("unreachable")
