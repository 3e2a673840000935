"""Jobs run with aiokafka, each in an event loop of its own."""

import asyncio
from collections.abc import Callable

from aiokafka import AIOKafkaConsumer, AIOKafkaProducer
from aiokafka.admin import AIOKafkaAdminClient, NewPartitions, NewTopic
from aiokafka.admin.config_resource import ConfigResource, ConfigResourceType
from aiokafka.errors import KafkaError, for_code

from job import Job, Values


async def produce(job: Job) -> None:
    producer = AIOKafkaProducer(
        bootstrap_servers=job.spec["bootstrap"],
        client_id=job.spec["clientId"],
        acks="all",
        compression_type=None if job.spec["codec"] == "none" else job.spec["codec"],
        enable_idempotence=job.spec["idempotent"],
    )
    topic, sends = job.spec["topic"], job.sends()
    async with producer:
        while records := await asyncio.to_thread(next, sends, None):
            futures = [
                await producer.send(
                    topic, r["value"].encode(), r["key"].encode(), r["partition"], headers=job.headers()
                )
                for r in records
            ]
            for record, future in zip(records, futures, strict=True):
                try:
                    stored = await future
                    job.emit("delivered", id=record["id"], partition=stored.partition, offset=stored.offset)
                except KafkaError as error:
                    job.emit("delivered", id=record["id"], error=repr(error))


async def consume(job: Job) -> None:
    consumer = AIOKafkaConsumer(
        job.spec["topic"],
        bootstrap_servers=job.spec["bootstrap"],
        client_id=job.spec["clientId"],
        group_id=job.spec["group"],
        auto_offset_reset="earliest",
        enable_auto_commit=False,
        heartbeat_interval_ms=200,
    )
    async with consumer:
        while not job.stopped.is_set():
            batches = await consumer.getmany(timeout_ms=100)
            for records in batches.values():
                for r in records:
                    job.received(r.partition, r.offset, r.key, r.value, r.headers)
            if batches:
                await consumer.commit()


def check(code: int) -> None:
    """aiokafka's admin client returns most errors as codes."""
    if code:
        raise for_code(code)()


async def admin(job: Job) -> Values | None:
    client = AIOKafkaAdminClient(bootstrap_servers=job.spec["bootstrap"], client_id=job.spec["clientId"])
    try:
        await client.start()
        return await call(client, job)
    finally:
        await client.close()


async def call(client: AIOKafkaAdminClient, job: Job) -> Values | None:
    topic = job.spec["topic"]
    match job.spec["call"]:
        case "create-topic":
            check((await client.create_topics([NewTopic(topic, job.spec["partitions"], 3)])).topic_errors[0][1])
        case "add-partitions":
            await client.create_partitions({topic: NewPartitions(job.spec["partitions"])})
        case "describe-topic":
            [described] = await client.describe_topics([topic])
            return {str(p["partition"]): str(p["leader"]) for p in described["partitions"]}
        case "set-retention":
            resource = ConfigResource(ConfigResourceType.TOPIC, topic, {"retention.ms": job.spec["retention"]})
            check((await client.alter_configs([resource]))[0].resources[0][0])
        case "topic-config":
            [reply] = await client.describe_configs([ConfigResource(ConfigResourceType.TOPIC, topic)])
            return {entry[0]: entry[1] for entry in reply.resources[0][4]}
        case "list-groups":
            return {listed[0]: "" for listed in await client.list_consumer_groups()}
        case "group-offsets":
            offsets = await client.list_consumer_group_offsets(job.spec["group"])
            return {str(p.partition): str(at.offset) for p, at in offsets.items()}
        case "delete-topic":
            check((await client.delete_topics([topic])).topic_error_codes[0][1])
    return None


KINDS: dict[str, Callable[[Job], Values | None]] = {
    "producer": lambda job: asyncio.run(produce(job)),
    "consumer": lambda job: asyncio.run(consume(job)),
    "admin": lambda job: asyncio.run(admin(job)),
}
