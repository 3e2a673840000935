"""Jobs run with confluent-kafka, which wraps librdkafka."""

import queue
from collections.abc import Callable
from functools import partial
from typing import cast

from confluent_kafka import (
    AcknowledgeType,
    Consumer,
    ConsumerGroupTopicPartitions,
    KafkaError,
    KafkaException,
    Message,
    Producer,
    ShareConsumer,
    TopicPartition,
)
from confluent_kafka.admin import AdminClient, AlterConfigOpType, ConfigEntry, ConfigResource, ResourceType
from confluent_kafka.cimpl import NewPartitions, NewTopic

from job import Job, Values

Settings = dict[str, str | int | float | bool]


def settings(job: Job, defaults: Settings) -> Settings:
    security = job.spec["security"]
    transport = "SSL" if security["caFile"] else "PLAINTEXT"
    connection = {
        "bootstrap.servers": job.spec["bootstrap"],
        "client.id": job.spec["clientId"],
        "security.protocol": f"SASL_{transport}" if security["mechanism"] else transport,
        "sasl.mechanism": security["mechanism"],
        "sasl.username": security["user"],
        "sasl.password": security["password"],
        "ssl.ca.location": security["caFile"],
        "ssl.certificate.location": security["certFile"],
        "ssl.key.location": security["keyFile"],
    }
    return {**{key: value for key, value in connection.items() if value}, **defaults, **job.spec.get("config", {})}


def describe(error: KafkaError) -> str:
    return f"{error.name()}: {error.str()}"


def warner(job: Job) -> Callable[[KafkaError], None]:
    return lambda error: job.emit("warning", error=describe(error))


def produce(job: Job) -> None:
    def report(number: int, error: KafkaError | None, message: Message) -> None:
        if error:
            job.emit("delivered", id=number, error=describe(error))
        else:
            job.emit("delivered", id=number, partition=message.partition(), offset=message.offset())

    config = settings(job, {"compression.type": job.spec["codec"], "enable.idempotence": job.spec["idempotent"]})
    producer = Producer({**config, "error_cb": warner(job)})
    while not job.stopped.is_set():
        producer.poll(0)
        try:
            command = job.commands.get(timeout=0.005 if len(producer) else 0.1)
        except queue.Empty:
            continue
        for record in command.get("records", []):
            producer.produce(
                job.spec["topic"],
                record["value"].encode(),
                record["key"].encode(),
                record["partition"],
                on_delivery=partial(report, record["id"]),
                headers=list(job.headers()),
            )
    producer.purge()


def new_consumer(job: Job) -> Consumer:
    protocols: dict[str, Settings] = {
        "eager": {"heartbeat.interval.ms": 200},
        "cooperative": {"heartbeat.interval.ms": 200, "partition.assignment.strategy": "cooperative-sticky"},
        "kip848": {"group.protocol": "consumer"},
    }
    group: Settings = {"group.id": job.spec["group"], "auto.offset.reset": "earliest", "enable.auto.commit": False}
    return Consumer({**settings(job, group | protocols[job.spec["protocol"]]), "error_cb": warner(job)})


class ConsumerJob:
    def __init__(self, job: Job) -> None:
        self.job = job
        self.consumer = new_consumer(job)
        self.uncommitted = False

    def run(self) -> None:
        self.consumer.subscribe(
            [self.job.spec["topic"]],
            on_assign=partial(self.listen, "assigned"),
            on_revoke=partial(self.listen, "revoked"),
            on_lost=partial(self.listen, "lost"),
        )
        while not self.job.stopped.is_set():
            self.poll()
            if self.uncommitted and not self.job.commands.empty() and self.job.commands.get()["op"] == "stall":
                self.job.emit("stalled")
                self.job.commands.get()
            self.commit()
        self.consumer.close()

    def poll(self) -> None:
        timeout = 0.1
        for _ in range(500):
            message = self.consumer.poll(timeout)
            if message is None:
                return
            timeout = 0
            if error := message.error():
                self.job.emit("warning", error=describe(error))
                continue
            self.uncommitted = True
            headers = cast(list[tuple[str, bytes]], message.headers() or [])
            position = cast(int, message.partition()), cast(int, message.offset())
            self.job.received(*position, message.key() or b"", message.value() or b"", headers)

    def commit(self) -> None:
        if not self.uncommitted:
            return
        self.uncommitted = False
        try:
            self.consumer.commit(asynchronous=False)
        except KafkaException as failure:
            self.uncommitted = failure.args[0].code() != KafkaError._NO_OFFSET
            self.job.emit("commit-failed", error=describe(failure.args[0]))

    def listen(self, kind: str, _consumer: Consumer, partitions: list[TopicPartition]) -> None:
        if kind == "revoked":
            self.commit()
        self.job.emit(kind, partitions=sorted(p.partition for p in partitions))


def transform(job: Job) -> None:
    """After any error, new clients settle the open transaction and resume from the committed offsets."""
    while not job.stopped.is_set():
        consumer = new_consumer(job)
        try:
            copy_in_transactions(job, consumer)
        except KafkaException as failure:
            job.emit("warning", error=describe(failure.args[0]))
        finally:
            consumer.close()


def copy_in_transactions(job: Job, consumer: Consumer) -> None:
    producer = Producer(settings(job, {"transactional.id": job.spec["group"]}))
    producer.init_transactions()
    consumer.subscribe([job.spec["topic"]])
    while not job.stopped.is_set():
        messages = consumer.consume(500, 0.1)
        if not messages:
            continue
        producer.begin_transaction()
        for message in messages:
            if error := message.error():
                raise KafkaException(error)
            producer.produce(job.spec["output"], message.value(), message.key(), cast(int, message.partition()))
        positions = consumer.position(consumer.assignment())
        producer.send_offsets_to_transaction(positions, consumer.consumer_group_metadata())
        producer.commit_transaction()


def admin(job: Job) -> Values | None:
    client = AdminClient(settings(job, {}))
    topic, group = job.spec["topic"], job.spec["group"]
    match job.spec["call"]:
        case "create-topic":
            client.create_topics([NewTopic(topic, job.spec["partitions"], 3)])[topic].result()
        case "add-partitions":
            client.create_partitions([NewPartitions(topic, job.spec["partitions"])])[topic].result()
        case "describe-topic":
            return {str(p.id): str(p.leader) for p in client.list_topics(topic).topics[topic].partitions.values()}
        case "set-retention":
            entry = ConfigEntry("retention.ms", job.spec["retention"], incremental_operation=AlterConfigOpType.SET)
            resource = ConfigResource(ResourceType.TOPIC, topic, incremental_configs=[entry])
            client.incremental_alter_configs([resource])[resource].result()
        case "topic-config":
            resource = ConfigResource(ResourceType.TOPIC, topic)
            entries = client.describe_configs([resource])[resource].result()
            return {name: entry.value for name, entry in entries.items()}
        case "list-groups":
            return {listed.group_id: "" for listed in client.list_consumer_groups().result().valid}
        case "group-offsets":
            offsets = client.list_consumer_group_offsets([ConsumerGroupTopicPartitions(group)])[group].result()
            return {str(p.partition): str(p.offset) for p in offsets.topic_partitions}
        case "delete-topic":
            client.delete_topics([topic])[topic].result()
    return None


def share(job: Job) -> None:
    config = settings(job, {"group.id": job.spec["group"], "share.acknowledgement.mode": "explicit"})
    with ShareConsumer(config) as consumer:
        consumer.subscribe([job.spec["topic"]])
        while not job.stopped.is_set():
            for message in consumer.poll(0.1):
                key, value = cast(bytes, message.key()), cast(bytes, message.value())
                job.received(cast(int, message.partition()), cast(int, message.offset()), key, value, [])
                consumer.acknowledge(message, AcknowledgeType.RELEASE if value == b"poison" else AcknowledgeType.ACCEPT)
            for error in consumer.commit_sync().values():
                if error:
                    job.emit("commit-failed", error=repr(error))


KINDS: dict[str, Callable[[Job], Values | None]] = {
    "producer": produce,
    "consumer": lambda job: ConsumerJob(job).run(),
    "share-consumer": share,
    "transform": transform,
    "admin": admin,
}
