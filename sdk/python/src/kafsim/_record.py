from __future__ import annotations

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import datetime, timedelta, timezone
from typing import TYPE_CHECKING, Any, TypeAlias

from . import _json

if TYPE_CHECKING:
    from .models import RecordSchema

Data: TypeAlias = bytes | str | float | Mapping[str, Any] | list[Any] | None
"""A key, a value or a header's value. Text is stored as UTF-8, None as null, and the rest as JSON."""

Headers: TypeAlias = Mapping[str, Data] | Iterable[tuple[str, Data]]

_EPOCH = datetime(1970, 1, 1, tzinfo=timezone.utc)


@dataclass(init=False)
class Record:
    """A record, to produce or as consumed."""

    key: bytes | None
    value: bytes | None
    headers: list[tuple[str, bytes | None]]
    partition: int | None
    """None lets kafsim choose as the Java client would."""
    offset: int
    """It is -1 unless the record was consumed."""
    timestamp: datetime | None = field(repr=False)

    # These are set by decode=True, if the bytes name a schema of the registry.
    decoded_key: Any = field(default=None, repr=False)
    decoded_value: Any = field(default=None, repr=False)
    key_schema: RecordSchema | None = field(default=None, repr=False)
    value_schema: RecordSchema | None = field(default=None, repr=False)

    def __init__(
        self,
        value: Data,
        *,
        key: Data = None,
        headers: Headers = (),
        partition: int | None = None,
        timestamp: datetime | None = None,
    ) -> None:
        self.key = _bytes(key)
        self.value = _bytes(value)
        pairs = headers.items() if isinstance(headers, Mapping) else headers
        self.headers = [(name, _bytes(data)) for name, data in pairs]
        self.partition = partition
        self.offset = -1
        self.timestamp = timestamp

    @property
    def text(self) -> str | None:
        """The value, read as UTF-8."""
        return None if self.value is None else self.value.decode()

    def json(self) -> Any:
        """The value, read as JSON."""
        return None if self.value is None else json.loads(self.value)

    def to_json(self) -> dict[str, object]:
        return {
            **_write("key", self.key),
            **_write("value", self.value),
            "headers": [{"key": name, **_write("value", data)} for name, data in self.headers],
            "partition": self.partition,
            "timestamp": self.timestamp,
        }

    @classmethod
    def from_json(cls, data: Any) -> Record:
        record = cls(
            _read("value", data),
            key=_read("key", data),
            headers=[(h["key"], _read("value", h)) for h in data.get("headers", ())],
            partition=data.get("partition"),
        )
        record.offset = data["offset"]
        if "timestamp" in data:
            record.timestamp = _read_timestamp(data["timestamp"])
        if "keySchema" in data:
            record.decoded_key, record.key_schema = data.get("decodedKey"), _schema(data["keySchema"])
        if "valueSchema" in data:
            record.decoded_value, record.value_schema = data.get("decodedValue"), _schema(data["valueSchema"])
        return record


def _bytes(data: Data) -> bytes | None:
    if data is None:
        return None
    if isinstance(data, bytes | bytearray | memoryview):
        return bytes(data)
    if isinstance(data, Mapping):
        data = dict(data)
    if not isinstance(data, str):
        data = json.dumps(data, separators=(",", ":"), ensure_ascii=False)
    return data.encode()


def _write(name: str, data: bytes | None) -> dict[str, bytes | None]:
    return {name if data is None else name + "Base64": data}


def _read(name: str, data: Any) -> Data:
    encoded = data.get(name + "Base64")
    return _json.read_bytes(encoded) if encoded else data.get(name)


def _read_timestamp(milliseconds: int) -> datetime:
    try:
        return _EPOCH + timedelta(milliseconds=milliseconds)
    except OverflowError:  # Kafka stores what a producer sends, be it nanoseconds
        return datetime.max.replace(tzinfo=timezone.utc)


def _schema(data: Any) -> RecordSchema:
    from .models import RecordSchema  # which imports this module

    return RecordSchema.from_json(data)
