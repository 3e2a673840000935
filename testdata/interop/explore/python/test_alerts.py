import asyncio

from alerts import collect
from fixtures import create_topic, patiently, random_name, write


async def raise_and_collect(topic: str, raised: set[str]) -> set[str]:
    collected: set[str] = set()
    service = asyncio.create_task(collect(topic, random_name("pager"), collected))
    await asyncio.sleep(1)  # the usual way to let a service start, and part of the mistake
    await asyncio.to_thread(write, topic, raised)
    for _ in patiently():
        if len(collected) >= len(raised):
            break
        await asyncio.sleep(0.02)
    service.cancel()
    return collected


def test_alerts_are_collected() -> None:
    raised = {"disk full", "queue long", "certificate old"}
    assert asyncio.run(raise_and_collect(create_topic(random_name("alerts")), raised)) == raised
