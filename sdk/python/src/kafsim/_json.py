"""Python's values as the control API writes them."""

from __future__ import annotations

import base64
import dataclasses
import re
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime, timedelta
from typing import TypeAlias

Duration: TypeAlias = float | timedelta | str
"""Seconds, a timedelta, or kafsim's text such as "250ms" or "7d"."""

_SECONDS = {"ns": 1e-9, "µs": 1e-6, "ms": 1e-3, "s": 1, "m": 60, "h": 3600, "d": 86400}


def duration(value: Duration | None) -> str | None:
    if isinstance(value, timedelta):
        value = value.total_seconds()
    if value is None or isinstance(value, str):
        return value
    return f"{value:.9f}".rstrip("0").rstrip(".") + "s"


def text(value: object) -> str:
    """Write a value as a flag, a setting or a query has it."""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, datetime):
        return value.astimezone().isoformat()  # a naive time is local, as elsewhere in Python
    if isinstance(value, timedelta):
        return str(duration(value))
    return str(value)


def texts(value: str | Sequence[str] | None) -> Sequence[str] | None:
    return [value] if isinstance(value, str) else value


def settings(value: Mapping[str, object] | None) -> dict[str, str] | None:
    return None if value is None else {name: text(item) for name, item in value.items()}


def write(value: object) -> object:
    """Be the `default` of json.dumps."""
    if isinstance(value, datetime | timedelta):
        return text(value)
    if isinstance(value, bytes):
        return base64.b64encode(value).decode()
    if hasattr(value, "to_json"):
        return value.to_json()
    if dataclasses.is_dataclass(value):
        return {_camel(name): item for name, item in vars(value).items() if item is not None}
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, Iterable):
        return list(value)
    raise TypeError(f"kafsim cannot send a {type(value).__name__}")


def _camel(name: str) -> str:
    first, *rest = name.split("_")
    return first + "".join(word.title() for word in rest)


def read_duration(value: str) -> timedelta:
    parts = re.findall(r"([\d.]+)([^\d.]+)", value)
    seconds = sum(float(number) * _SECONDS[unit] for number, unit in parts)
    return timedelta(seconds=-seconds if value.startswith("-") else seconds)


def read_time(value: str) -> datetime:
    # Python 3.10 reads neither Z nor nanoseconds.
    value = re.sub(r"\.\d+", lambda decimals: decimals[0][:7].ljust(7, "0"), value)
    return datetime.fromisoformat(value.replace("Z", "+00:00"))


def read_bytes(value: str) -> bytes:
    return base64.b64decode(value)
