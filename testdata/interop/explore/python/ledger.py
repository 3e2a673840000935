"""Appends entries to a ledger. The mistake: librdkafka retries, and is not idempotent unless told to be."""

from confluent_kafka import KafkaError, KafkaException, Producer

from settings import LIBRDKAFKA, MENDED


class Ledger:
    def __init__(self, topic: str) -> None:
        self.topic = topic
        self.producer = Producer({**LIBRDKAFKA, "client.id": "ledger", "acks": "all", "enable.idempotence": MENDED})

    def append(self, cents: int) -> None:
        reports: list[KafkaError | None] = []
        self.producer.produce(self.topic, str(cents).encode(), on_delivery=lambda error, _: reports.append(error))
        self.producer.flush()
        if reports[0]:
            raise KafkaException(reports[0])
