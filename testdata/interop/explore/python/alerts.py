"""Collects alerts. The mistake: a new group starts at the latest offset, so it skips what precedes its join."""

import asyncio
import logging

from aiokafka import AIOKafkaConsumer
from aiokafka.errors import KafkaError

from settings import BOOTSTRAP, MENDED


async def collect(topic: str, group: str, alerts: set[str]) -> None:
    """Adds each alert to the set until it is cancelled."""
    while True:
        consumer = AIOKafkaConsumer(
            topic,
            bootstrap_servers=BOOTSTRAP,
            group_id=group,
            auto_offset_reset="earliest" if MENDED else "latest",
            metadata_max_age_ms=1000,
            session_timeout_ms=6000,
            heartbeat_interval_ms=500,
            fetch_max_wait_ms=100,
        )
        try:
            await consumer.start()
            async for message in consumer:
                alerts.add(message.value.decode())
        except KafkaError as failure:
            logging.warning("starting again: %s", failure)
            await asyncio.sleep(0.1)
        finally:
            await consumer.stop()
