"""One job of the protocol in job/job.go."""

import json
import queue
import sys
import threading
from collections.abc import Iterable, Iterator
from typing import NotRequired, TypedDict

Values = dict[str, str]


class Security(TypedDict):
    mechanism: str
    user: str
    password: str
    caFile: str
    certFile: str
    keyFile: str


class Reference(TypedDict):
    name: str
    subject: str
    version: int


class Serde(TypedDict):
    url: str
    password: str
    type: str
    schema: str
    references: list[Reference]
    descriptors: str
    message: str
    value: str
    inHeader: bool
    payload: str
    header: str | None


class Spec(TypedDict):
    kind: str
    library: str
    bootstrap: str
    clientId: str
    security: Security
    config: NotRequired[Values]
    topic: str
    output: str
    group: str
    codec: str
    idempotent: bool
    headers: NotRequired[Values]
    protocol: str
    call: str
    partitions: int
    retention: str
    serde: NotRequired[Serde]


class Record(TypedDict):
    id: int
    partition: int
    key: str
    value: str


class Command(TypedDict):
    job: int
    op: str
    spec: NotRequired[Spec]
    records: NotRequired[list[Record]]


_writing = threading.Lock()


class Job:
    def __init__(self, number: int, spec: Spec) -> None:
        self.number = number
        self.spec = spec
        self.commands: queue.Queue[Command] = queue.Queue()
        self.stopped = threading.Event()

    def headers(self) -> list[tuple[str, bytes]]:
        return [(key, value.encode()) for key, value in self.spec.get("headers", {}).items()]

    def sends(self) -> Iterator[list[Record]]:
        """Yield the records of each send, until the job is stopped."""
        while (command := self.commands.get())["op"] == "send":
            yield command["records"]

    def emit(self, kind: str, **fields: int | str | list[int] | Values | None) -> None:
        with _writing:
            sys.stdout.write(json.dumps({"job": self.number, "type": kind, **fields}) + "\n")
            sys.stdout.flush()

    def received(
        self, partition: int, offset: int, key: bytes, value: bytes, headers: Iterable[tuple[str, bytes]]
    ) -> None:
        values = {name: text.decode() for name, text in headers}
        self.emit("received", partition=partition, offset=offset, key=key.decode(), value=value.decode(), values=values)
