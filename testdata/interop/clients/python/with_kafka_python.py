"""Jobs run with kafka-python."""

from collections.abc import Callable
from contextlib import closing

from kafka import KafkaAdminClient, KafkaConsumer, KafkaProducer
from kafka.admin import ConfigResource, ConfigResourceType
from kafka.coordinator.assignors.cooperative_sticky import CooperativeStickyAssignor
from kafka.coordinator.assignors.range import RangePartitionAssignor
from kafka.errors import KafkaError

from job import Job, Values


def produce(job: Job) -> None:
    producer = KafkaProducer(
        bootstrap_servers=job.spec["bootstrap"].split(","),
        client_id=job.spec["clientId"],
        acks="all",
        compression_type=None if job.spec["codec"] == "none" else job.spec["codec"],
        enable_idempotence=job.spec["idempotent"],
    )
    with closing(producer):
        for records in job.sends():
            futures = [
                producer.send(job.spec["topic"], r["value"].encode(), r["key"].encode(), job.headers(), r["partition"])
                for r in records
            ]
            for record, future in zip(records, futures, strict=True):
                try:
                    stored = future.get()
                    job.emit("delivered", id=record["id"], partition=stored.partition, offset=stored.offset)
                except KafkaError as error:
                    job.emit("delivered", id=record["id"], error=repr(error))


def consume(job: Job) -> None:
    assignor = RangePartitionAssignor if job.spec["protocol"] == "eager" else CooperativeStickyAssignor
    consumer = KafkaConsumer(
        job.spec["topic"],
        bootstrap_servers=job.spec["bootstrap"].split(","),
        client_id=job.spec["clientId"],
        group_id=job.spec["group"],
        auto_offset_reset="earliest",
        enable_auto_commit=False,
        heartbeat_interval_ms=200,
        partition_assignment_strategy=[assignor],
    )
    with closing(consumer):
        while not job.stopped.is_set():
            batches = consumer.poll(timeout_ms=100)
            for records in batches.values():
                for r in records:
                    job.received(r.partition, r.offset, r.key, r.value, r.headers)
            if batches:
                consumer.commit()


def admin(job: Job) -> Values | None:
    topic, group = job.spec["topic"], job.spec["group"]
    brokers = job.spec["bootstrap"].split(",")
    with closing(KafkaAdminClient(bootstrap_servers=brokers, client_id=job.spec["clientId"])) as client:
        match job.spec["call"]:
            case "create-topic":
                client.create_topics({topic: {"num_partitions": job.spec["partitions"], "replication_factor": 3}})
            case "add-partitions":
                client.create_partitions({topic: job.spec["partitions"]})
            case "describe-topic":
                partitions = client.describe_topics([topic])[0]["partitions"]
                return {str(p["partition_index"]): str(p["leader_id"]) for p in partitions}
            case "set-retention":
                change = {"retention.ms": job.spec["retention"]}
                client.alter_configs([ConfigResource(ConfigResourceType.TOPIC, topic, change)])
            case "topic-config":
                entries = client.describe_configs([ConfigResource(ConfigResourceType.TOPIC, topic)])["topic"][topic]
                return {name: entry["value"] for name, entry in entries.items()}
            case "list-groups":
                return {listed["group_id"]: "" for listed in client.list_groups()}
            case "group-offsets":
                return {str(p.partition): str(at.offset) for p, at in client.list_group_offsets(group)[group].items()}
            case "delete-topic":
                client.delete_topics([topic])
    return None


KINDS: dict[str, Callable[[Job], Values | None]] = {"producer": produce, "consumer": consume, "admin": admin}
