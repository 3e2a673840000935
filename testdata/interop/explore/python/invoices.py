"""Turns orders into invoices. The mistake: it commits its input without reading the delivery reports."""

import logging

from confluent_kafka import Consumer, KafkaError, KafkaException, Producer

from settings import LIBRDKAFKA, MENDED


class Billing:
    def __init__(self, orders: str, invoices: str) -> None:
        self.invoices = invoices
        self.billed: set[bytes] = set()
        self.producer = Producer({**LIBRDKAFKA, "client.id": "billing", "enable.idempotence": True})
        self.consumer = Consumer(
            {
                **LIBRDKAFKA,
                "client.id": "billing",
                "group.id": "billing",
                "auto.offset.reset": "earliest",
                "enable.auto.commit": False,
                "session.timeout.ms": 6000,
                "heartbeat.interval.ms": 500,
                "fetch.wait.max.ms": 100,
            }
        )
        self.consumer.subscribe([orders])

    def bill_some(self) -> None:
        orders = [message.value() or b"" for message in self.consumer.consume(50, 0.1) if not message.error()]
        if not orders:
            return
        reports: list[KafkaError | None] = []
        for order in orders:
            self.producer.produce(self.invoices, b"invoice " + order, on_delivery=lambda err, _: reports.append(err))
        self.producer.flush()
        if MENDED and any(reports):
            raise KafkaException(next(filter(None, reports)))
        self.billed.update(orders)
        try:
            self.consumer.commit(asynchronous=False)
        except KafkaException as failure:
            logging.warning("these orders will come again: %s", failure)

    def close(self) -> None:
        self.consumer.close()
