"""The Python recipes of docs/failures.md, with confluent-kafka.

kafsim run --brokers 3 -- pytest recipes.py
"""

import json
import os
import time
from collections.abc import Callable
from urllib.request import Request, urlopen

import pytest
from confluent_kafka import Consumer, KafkaError, Message, Producer, TopicPartition

BOOTSTRAP, URL = os.environ["KAFKA_BOOTSTRAP_SERVERS"], os.environ["KAFSIM_URL"]
PATIENCE = 60
PLAIN = {"enable.idempotence": "false"}
IDEMPOTENT = {"enable.idempotence": "true"}
NO_RETRIES = {"retries": "0", "request.timeout.ms": "600000", "message.timeout.ms": "900000"}


def control(path: str, **body: object) -> None:
    request = Request(f"{URL}/v1/{path}", json.dumps(body).encode(), {"Content-Type": "application/json"})
    urlopen(request).close()


def stage(min_isr: int = 2) -> None:
    """Leaves topic t, with one partition that broker 1 leads."""
    control("reset")
    control("topics", name="t", configs={"min.insync.replicas": str(min_isr)})
    control("topics/t/partitions/0/move-leader", broker=1)


def followers(verb: str) -> None:
    control(f"brokers/2/{verb}")
    control(f"brokers/3/{verb}")


def partition(field: str) -> int:
    with urlopen(f"{URL}/v1/topics/t") as reply:
        return int(json.load(reply)["partitions"][0][field])


def stored() -> list[str]:
    with urlopen(f"{URL}/v1/topics/t/records") as reply:
        return [record["value"] for record in json.load(reply)["records"]]


def until(holds: Callable[[], bool]) -> None:
    deadline = time.monotonic() + PATIENCE
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.005)


class Writer:
    def __init__(self, settings: dict[str, str]) -> None:
        self.producer = Producer({"bootstrap.servers": BOOTSTRAP, **settings})
        self.errors: list[int] = []

    def send(self, *values: str) -> "Writer":
        for value in values:
            self.producer.produce("t", value.encode(), on_delivery=self.delivered)
        return self

    def delivered(self, error: KafkaError | None, _: Message) -> None:
        if error is not None:
            self.errors.append(error.code())

    def wait(self, *errors: int) -> None:
        assert self.producer.flush(PATIENCE) == 0
        assert self.errors == list(errors)


@pytest.mark.parametrize(("settings", "want"), [(PLAIN, ["a", "a"]), (IDEMPOTENT, ["a"])])
def test_lost_response(settings: dict[str, str], want: list[str]) -> None:
    stage()
    control("faults", action="drop-response", api="Produce", times=1)
    Writer(settings).send("a").wait()
    assert stored() == want


@pytest.mark.parametrize(("settings", "want"), [(PLAIN, ["a", "a"]), (IDEMPOTENT, ["a"])])
def test_lost_response_across_a_leader_change(settings: dict[str, str], want: list[str]) -> None:
    stage()
    control("faults", action="delay", api="Produce", broker=1, delay="1h")
    writer = Writer(settings).send("a")
    until(lambda: partition("logEndOffset") == 1)
    control("brokers/1/kill")
    writer.wait()
    assert stored() == want


@pytest.mark.parametrize(("settings", "want"), [(PLAIN, ["first", "b", "a"]), (IDEMPOTENT, ["first", "a", "b"])])
def test_reordering(settings: dict[str, str], want: list[str]) -> None:
    stage()
    writer = Writer({**settings, "batch.num.messages": "1"})
    writer.send("first").wait()
    control("faults", action="error", api="Produce", error="NOT_ENOUGH_REPLICAS", times=1)
    control("faults", action="delay", api="Produce", delay="1s", times=1)  # b is sent meanwhile
    writer.send("a", "b").wait()
    assert stored() == want


def test_acks_one_loses_an_acknowledged_write() -> None:
    stage()
    followers("pause-replication")
    Writer({"acks": "1"}).send("lost").wait()
    control("brokers/1/kill")
    followers("resume-replication")
    Writer({"acks": "1"}).send("next").wait()
    control("brokers/1/start")
    control("topics/t/partitions/0/move-leader", broker=1)
    assert (stored(), partition("logEndOffset")) == (["next"], 1)


def test_acks_all_loses_nothing() -> None:
    stage()
    followers("pause-replication")
    writer = Writer({"acks": "all"}).send("kept")
    until(lambda: partition("logEndOffset") == 1)
    control("brokers/1/kill")
    followers("resume-replication")
    writer.wait()
    assert stored() == ["kept"]


def test_not_enough_replicas_stores_nothing() -> None:
    stage()
    followers("stop")
    Writer(NO_RETRIES).send("refused").wait(KafkaError.NOT_ENOUGH_REPLICAS)
    assert partition("logEndOffset") == 0


def test_a_waiting_write_times_out_and_stays() -> None:
    stage()
    followers("pause-replication")
    writer = Writer(NO_RETRIES).send("timed out")
    until(lambda: partition("logEndOffset") == 1)
    control("clock/advance", by="10m")
    writer.wait(KafkaError.REQUEST_TIMED_OUT)
    assert stored() == []
    followers("resume-replication")
    assert stored() == ["timed out"]


def test_not_enough_replicas_after_append() -> None:
    stage()
    control("faults", action="error-after", api="Produce", error="NOT_ENOUGH_REPLICAS_AFTER_APPEND", times=1)
    Writer(NO_RETRIES).send("stored").wait(KafkaError.NOT_ENOUGH_REPLICAS_AFTER_APPEND)
    assert stored() == ["stored"]


def test_unclean_election() -> None:
    stage(min_isr=1)
    Writer(PLAIN).send("a").wait()
    followers("pause-replication")
    writer = Writer(PLAIN).send("b")
    until(lambda: partition("logEndOffset") == 2)
    control("clock/advance", by="31s")
    writer.wait()
    consumer = Consumer({"bootstrap.servers": BOOTSTRAP, "group.id": "g", "auto.offset.reset": "error"})
    consumer.assign([TopicPartition("t", 0, 0)])
    assert [message.value() for message in consumer.consume(2, PATIENCE)] == [b"a", b"b"]

    control("brokers/1/kill")
    followers("resume-replication")
    assert partition("leader") == -1
    control("topics/t/partitions/0/elect-leader", unclean=True)
    assert stored() == ["a"]
    error = consumer.consume(1, PATIENCE)[0].error()
    assert error is not None and error.code() == KafkaError._AUTO_OFFSET_RESET
    consumer.close()
