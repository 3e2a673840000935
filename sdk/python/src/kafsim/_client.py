"""The controls that are not one JSON request, and the helpers that tests need."""

from __future__ import annotations

import json
import os
from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Literal
from urllib.parse import urlencode

from . import _json, models
from ._controls import Controls, FaultAction, OutageAction
from ._errors import NotFoundError, WaitTimeoutError
from ._json import Duration
from ._record import Data, Headers, Record


class Client(Controls):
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
        shared = Record(None, headers=headers).headers
        records = [
            value
            if isinstance(value, Record)
            else Record(value, key=key, headers=shared, partition=partition, timestamp=timestamp)
            for value in values
        ]
        return self._produce(
            topic,
            records,
            key_schema=key_schema,
            value_schema=value_schema,
            key_message=key_message,
            value_message=value_message,
        ).records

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
        records: list[Record] = []
        cursor = None
        while True:
            page = self.consume_page(
                topic,
                partition=partition,
                offset=offset,
                read_committed=read_committed,
                cursor=cursor,
                key=key,
                grep=grep,
                header=header,
                since=since,
                until=until,
                decode=decode,
            )
            records += page.records
            if not page.more:
                return records
            cursor = page.cursor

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
        __tracebackhide__ = True
        search = dict(partition=partition, key=key, grep=grep, header=header, since=since, until=until)
        self._wait_records(topic, count, timeout=timeout, read_committed=read_committed, decode=decode, **search)  # type: ignore[arg-type]
        return self.consume(topic, read_committed=read_committed, decode=decode, **search)  # type: ignore[arg-type]

    def assert_audit_clean(
        self, *, ignore: str | Sequence[str] = (), strict: bool = False, fail_on: str | Sequence[str] = ()
    ) -> None:
        """Raise AssertionError, with the findings, if the audit fails. With `strict`, warnings fail it too."""
        __tracebackhide__ = True
        audit = self.audit(ignore=ignore, strict=strict, fail_on=fail_on)
        if not audit.passed:
            raise AssertionError("kafsim's audit failed:\n" + _describe(audit))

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
        with self._open("GET", "/v1/events", query=query, timeout=timeout) as response:
            try:
                for line in response:
                    if line.startswith(b"data:"):
                        yield models.Event.from_json(json.loads(line[5:]))
            except TimeoutError:
                raise WaitTimeoutError(f"no event came within {timeout} s") from None

    def report(self, events: int = 20) -> str:
        """Describe the audit's findings and the last events, as a failed test shows them."""
        last = [event for event in self.events() if event.level != "debug"][-events:]
        lines = [f"{event.time.astimezone():%H:%M:%S.%f}"[:-3] + f" {event.kind}: {event.message}" for event in last]
        findings = _describe(self.audit()) or "  no findings"
        return f"Audit:\n{findings}\nLast events:\n" + "\n".join("  " + _printable(line) for line in lines or ["none"])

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
