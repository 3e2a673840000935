"""The controls that are not one JSON request, and the helpers that tests need."""

from __future__ import annotations

import json
import os
import warnings
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Concatenate, ParamSpec, TypedDict
from urllib.parse import urlencode

from . import models
from ._controls import Controls, OutageAction
from ._errors import KafsimError, KafsimWarning, NotFoundError
from ._json import Duration
from ._record import Data, Headers, Record
from ._registry import Registry
from ._report import describe_findings

__tracebackhide__ = True  # pytest then shows the caller's line

_P = ParamSpec("_P")


class _Search(TypedDict):
    partition: int | None
    key: str | None
    grep: str | None
    header: str | Sequence[str] | None
    since: str | datetime | None
    until: str | datetime | None


def _for_a_block(
    add_fault: Callable[Concatenate[Controls, _P], models.FaultStatus],
) -> Callable[Concatenate[Controls, _P], AbstractContextManager[models.FaultStatus]]:
    """Make Client.fault, which so has the parameters of the generated method."""

    @contextmanager
    def fault(self: Controls, /, *args: _P.args, **kwargs: _P.kwargs) -> Iterator[models.FaultStatus]:
        """Add a fault, as add_fault does, for the length of a `with` block. Its hits are filled in at the end."""
        added = add_fault(self, *args, **kwargs)
        try:
            yield added
        finally:
            added.hits = next((now.hits for now in self.faults() if now.id == added.id), added.hits)
            added.active = False
            with suppress(NotFoundError):  # the block may have cleared the faults
                self.remove_fault(added.id)

    return fault


class Client(Controls, Registry):
    """The controls of a cluster. A call returns once its effects have settled."""

    @cached_property
    def bootstrap_servers(self) -> str:
        """The brokers' addresses, for a Kafka client."""
        return ",".join(broker.address for broker in self.status().brokers)

    def produce(
        self,
        topic: str,
        *values: Data | Record,
        key: Data = None,
        headers: Headers = (),
        partition: int | None = None,
        timestamp: datetime | None = None,
        key_schema: str | None = None,
        value_schema: str | None = None,
        key_message: str | None = None,
        value_message: str | None = None,
    ) -> list[models.Position]:
        """Store a record for each value, all or none. A Record has its own key, headers, partition and time.

        :param value_schema: The registry's subject with which to encode the values, which are then JSON.
        :param value_message: The Protobuf message, if not the schema's first.
        """
        shared = Record(None, headers=headers).headers  # an iterator can be read only once
        records = [
            value
            if isinstance(value, Record)
            else Record(value, key=key, headers=shared, partition=partition, timestamp=timestamp)
            for value in values
        ]
        produced = self._produce(
            topic,
            records,
            key_schema=key_schema,
            value_schema=value_schema,
            key_message=key_message,
            value_message=value_message,
        )
        for notice in produced.notices:
            warnings.warn(notice, KafsimWarning, stacklevel=2)
        return produced.records

    def consume(
        self,
        topic: str,
        *,
        partition: int | None = None,
        offset: int | None = None,
        read_committed: bool = False,
        key: str | None = None,
        grep: str | None = None,
        header: str | Sequence[str] | None = None,
        since: str | datetime | None = None,
        until: str | datetime | None = None,
        decode: bool = False,
    ) -> list[Record]:
        """Return the records that a topic holds now, by partition and then by offset.

        :param header: NAME=VALUE, or NAME for any value.
        :param decode: Fill in decoded_key and decoded_value from the registry's schemas.
        """
        search = _Search(partition=partition, key=key, grep=grep, header=header, since=since, until=until)
        pages = list(self._pages(topic, offset, read_committed, decode, search))
        if leaderless := sorted({number for page in pages for number in page.leaderless}):
            raise KafsimError(f"partitions {leaderless} of {topic} have no leader; read the others with partition=")
        return [record for page in pages for record in page.records]

    def wait_records(
        self,
        topic: str,
        count: int = 1,
        *,
        timeout: Duration = 30,
        partition: int | None = None,
        read_committed: bool = False,
        key: str | None = None,
        grep: str | None = None,
        header: str | Sequence[str] | None = None,
        since: str | datetime | None = None,
        until: str | datetime | None = None,
        decode: bool = False,
    ) -> list[Record]:
        """Wait until a topic has at least `count` records that match, and return all that do.

        A record too many is returned too, so that a comparison shows a duplicate.
        """
        search = _Search(partition=partition, key=key, grep=grep, header=header, since=since, until=until)
        self._wait_records(topic, count, timeout=timeout, read_committed=read_committed, decode=decode, **search)
        return [record for page in self._pages(topic, None, read_committed, decode, search) for record in page.records]

    def _pages(
        self, topic: str, offset: int | None, read_committed: bool, decode: bool, search: _Search
    ) -> Iterator[models.Page]:
        cursor, more = None, True
        while more:
            page = self.consume_page(
                topic, offset=offset, read_committed=read_committed, cursor=cursor, decode=decode, **search
            )
            yield page
            cursor, more = page.cursor, page.more

    fault = _for_a_block(Controls.add_fault)

    @contextmanager
    def outage(
        self,
        action: OutageAction,
        broker: int | None = None,
        *,
        leader_of: str | None = None,
        coordinator_of: str | None = None,
    ) -> Iterator[models.BrokerStatus]:
        """Kill, stop or freeze a broker for the length of a `with` block.

        :param leader_of: TOPIC:PARTITION, or TOPIC for its partition 0.
        :param coordinator_of: The id of a group.
        """
        down = self.start_outage(action, broker=broker, leader_of=leader_of, coordinator_of=coordinator_of)
        try:
            yield down
        finally:
            state = next(now.state for now in self.status().brokers if now.id == down.id)
            if state == "frozen":
                self.thaw_broker(down.id)
            elif state != "running":
                self.start_broker(down.id)

    def assert_audit_clean(
        self, *, ignore: str | Sequence[str] = (), strict: bool = False, fail_on: str | Sequence[str] = ()
    ) -> None:
        """Raise AssertionError, with the findings, if the audit fails. With `strict`, warnings fail it too."""
        audit = self.audit(ignore=ignore, strict=strict, fail_on=fail_on)
        if not audit.passed:
            raise AssertionError("kafsim's audit failed:\n" + describe_findings(audit.findings + audit.notices))

    def events(
        self,
        *,
        topic: str | None = None,
        group: str | None = None,
        kind: str | Sequence[str] | None = None,
        after: int | None = None,
    ) -> list[models.Event]:
        """Return the events so far, oldest first. `after` is an event's seq."""
        return list(self._events({"topic": topic, "group": group, "kind": kind, "after": after, "follow": False}))

    def follow_events(
        self,
        *,
        topic: str | None = None,
        group: str | None = None,
        kind: str | Sequence[str] | None = None,
        after: int | None = None,
        timeout: float | None = 30,
    ) -> Generator[models.Event, None, None]:
        """Yield the events so far, and then each new one. `timeout` is the longest wait for one, in seconds."""
        return self._events({"topic": topic, "group": group, "kind": kind, "after": after}, timeout)

    def _events(self, query: dict[str, object], timeout: float | None = None) -> Generator[models.Event, None, None]:
        with closing(self._answer("GET", "/v1/events", query=query, follow=True, timeout=timeout)) as lines:
            for line in lines:
                if line.startswith(b"data:"):
                    yield models.Event.from_json(json.loads(line[5:]))

    def save_snapshot(self, path: str | os.PathLike[str] | None = None) -> bytes:
        """Return the cluster's state, and write it to `path` if there is one."""
        snapshot = self._read("GET", "/v1/snapshot")
        if path is not None:
            Path(path).write_bytes(snapshot)
        return snapshot

    def load_snapshot(self, snapshot: bytes | str | os.PathLike[str]) -> models.Status:
        """Replace the cluster's state, whole or not at all, with a snapshot or the one in a file."""
        content = snapshot if isinstance(snapshot, bytes) else Path(snapshot).read_bytes()
        answer = self._read("PUT", "/v1/snapshot", content=content, content_type="application/octet-stream")
        return models.Status.from_json(json.loads(answer))

    def issue_token(self, client_id: str, client_secret: str, *, scope: str = "") -> models.Token:
        """Issue an OAuth token to a client."""
        form = {"grant_type": "client_credentials", "client_id": client_id, "client_secret": client_secret}
        content = urlencode({**form, "scope": scope}).encode()
        answer = self._read("POST", "/oauth/token", content=content, content_type="application/x-www-form-urlencoded")
        return models.Token.from_json(json.loads(answer))

    def metrics(self) -> str:
        """Return the metrics, in Prometheus's text format."""
        return self._read("GET", "/metrics").decode()


def connect(url: str | None = None, *, token: str | None = None) -> Client:
    """Control a cluster that is running, by default the one of KAFSIM_URL and KAFSIM_HTTP_TOKEN."""
    if url is None:
        url, token = os.environ.get("KAFSIM_URL"), token or os.environ.get("KAFSIM_HTTP_TOKEN")
    if not url:
        raise KafsimError("KAFSIM_URL is not set: give connect() an address, or use start()")
    return Client(url, token=token)
