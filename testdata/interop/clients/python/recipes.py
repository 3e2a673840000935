"""The Python recipes of docs/recipes.md, with confluent-kafka and the package of docs/python.md.

pytest recipes.py
"""

import os
import time
from collections.abc import Callable

import pytest
from confluent_kafka import Consumer, KafkaError, Message, Producer, TopicPartition
from kafsim import Cluster
from kafsim.models import Partition

pytestmark = pytest.mark.kafsim(brokers=3)

PATIENCE = 60
PLAIN = {"enable.idempotence": "false"}
IDEMPOTENT = {"enable.idempotence": "true"}
NO_RETRIES = {"retries": "0", "request.timeout.ms": "600000", "message.timeout.ms": "900000"}


def stage(kafsim: Cluster, min_isr: int = 2) -> None:
    """Leaves topic t, with one partition that broker 1 leads."""
    kafsim.create_topic("t", configs={"min.insync.replicas": min_isr})
    kafsim.move_leader("t", 0, 1)


def followers(control: Callable[[int], object]) -> None:
    control(2)
    control(3)


def partition(kafsim: Cluster) -> Partition:
    return kafsim.topic("t").partitions[0]


def stored(kafsim: Cluster) -> list[str | None]:
    return [record.text for record in kafsim.consume("t")]


def until(holds: Callable[[], bool]) -> None:
    deadline = time.monotonic() + PATIENCE
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.005)


class Writer:
    def __init__(self, settings: dict[str, str]) -> None:
        self.producer = Producer({"bootstrap.servers": os.environ["KAFKA_BOOTSTRAP_SERVERS"], **settings})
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
def test_lost_response(kafsim: Cluster, settings: dict[str, str], want: list[str]) -> None:
    stage(kafsim)
    kafsim.add_fault("drop-response", api="Produce", times=1)
    Writer(settings).send("a").wait()
    assert stored(kafsim) == want


@pytest.mark.parametrize(("settings", "want"), [(PLAIN, ["a", "a"]), (IDEMPOTENT, ["a"])])
def test_lost_response_across_a_leader_change(kafsim: Cluster, settings: dict[str, str], want: list[str]) -> None:
    stage(kafsim)
    kafsim.add_fault("delay", api="Produce", broker=1, delay="1h")
    writer = Writer(settings).send("a")
    until(lambda: partition(kafsim).log_end_offset == 1)
    kafsim.kill_broker(1)
    writer.wait()
    assert stored(kafsim) == want


@pytest.mark.parametrize(("settings", "want"), [(PLAIN, ["first", "b", "a"]), (IDEMPOTENT, ["first", "a", "b"])])
def test_reordering(kafsim: Cluster, settings: dict[str, str], want: list[str]) -> None:
    stage(kafsim)
    writer = Writer({**settings, "batch.num.messages": "1"})
    writer.send("first").wait()
    kafsim.add_fault("error", api="Produce", error="NOT_ENOUGH_REPLICAS", times=1)
    kafsim.add_fault("delay", api="Produce", delay="1s", times=1)  # b is sent meanwhile
    writer.send("a", "b").wait()
    assert stored(kafsim) == want


def test_acks_one_loses_an_acknowledged_write(kafsim: Cluster) -> None:
    stage(kafsim)
    followers(kafsim.pause_replication)
    Writer({"acks": "1"}).send("lost").wait()
    kafsim.kill_broker(1)
    followers(kafsim.resume_replication)
    Writer({"acks": "1"}).send("next").wait()
    kafsim.start_broker(1)
    kafsim.move_leader("t", 0, 1)
    assert (stored(kafsim), partition(kafsim).log_end_offset) == (["next"], 1)


def test_acks_all_loses_nothing(kafsim: Cluster) -> None:
    stage(kafsim)
    followers(kafsim.pause_replication)
    writer = Writer({"acks": "all"}).send("kept")
    until(lambda: partition(kafsim).log_end_offset == 1)
    kafsim.kill_broker(1)
    followers(kafsim.resume_replication)
    writer.wait()
    assert stored(kafsim) == ["kept"]


def test_not_enough_replicas_stores_nothing(kafsim: Cluster) -> None:
    stage(kafsim)
    followers(kafsim.stop_broker)
    Writer(NO_RETRIES).send("refused").wait(KafkaError.NOT_ENOUGH_REPLICAS)
    assert partition(kafsim).log_end_offset == 0


def test_a_waiting_write_times_out_and_stays(kafsim: Cluster) -> None:
    stage(kafsim)
    followers(kafsim.pause_replication)
    writer = Writer(NO_RETRIES).send("timed out")
    until(lambda: partition(kafsim).log_end_offset == 1)
    kafsim.advance_clock("10m")
    writer.wait(KafkaError.REQUEST_TIMED_OUT)
    assert stored(kafsim) == []
    followers(kafsim.resume_replication)
    assert stored(kafsim) == ["timed out"]


def test_not_enough_replicas_after_append(kafsim: Cluster) -> None:
    stage(kafsim)
    kafsim.add_fault("error-after", api="Produce", error="NOT_ENOUGH_REPLICAS_AFTER_APPEND", times=1)
    Writer(NO_RETRIES).send("stored").wait(KafkaError.NOT_ENOUGH_REPLICAS_AFTER_APPEND)
    assert stored(kafsim) == ["stored"]


def test_unclean_election(kafsim: Cluster) -> None:
    stage(kafsim, min_isr=1)
    Writer(PLAIN).send("a").wait()
    followers(kafsim.pause_replication)
    writer = Writer(PLAIN).send("b")
    until(lambda: partition(kafsim).log_end_offset == 2)
    kafsim.advance_clock("31s")
    writer.wait()
    consumer = Consumer({"bootstrap.servers": kafsim.bootstrap_servers, "group.id": "g", "auto.offset.reset": "error"})
    consumer.assign([TopicPartition("t", 0, 0)])
    assert [message.value() for message in consumer.consume(2, PATIENCE)] == [b"a", b"b"]

    kafsim.kill_broker(1)
    followers(kafsim.resume_replication)
    assert partition(kafsim).leader == -1
    kafsim.elect_leader("t", 0, unclean=True)
    assert stored(kafsim) == ["a"]
    error = consumer.consume(1, PATIENCE)[0].error()
    assert error is not None and error.code() == KafkaError._AUTO_OFFSET_RESET
    consumer.close()
