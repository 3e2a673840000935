"""Loads a price list from a topic. The mistake: it takes an empty poll for the end of the topic."""

from confluent_kafka import OFFSET_BEGINNING, Consumer, TopicPartition

from fixtures import end_offset, poll
from settings import LIBRDKAFKA, MENDED


def load(topic: str) -> dict[str, int]:
    consumer = Consumer({**LIBRDKAFKA, "group.id": "prices", "enable.auto.commit": False, "fetch.wait.max.ms": 100})
    lines: list[str] = []
    try:
        consumer.assign([TopicPartition(topic, 0, OFFSET_BEGINNING)])
        if MENDED:
            end = end_offset(consumer, topic)
            while len(lines) < end:
                lines += poll(consumer, 1.5)
        else:
            while polled := poll(consumer, 1.5):
                lines += polled
    finally:
        consumer.close()
    return {item: int(cents) for item, cents in (line.split("=") for line in lines)}
