"""The cluster that a test asks for, by its markers, its fixtures and the settings."""

from __future__ import annotations

import os
from dataclasses import dataclass
from typing import Any

import pytest

from .._cluster import Cluster, to_flags

OWN = pytest.StashKey[Cluster]()
"""A test's own cluster. The fixture starts it, unless a search has put it here."""

SHARED = pytest.StashKey[Cluster]()
"""The cluster of the whole run."""


@dataclass
class Request:
    flags: list[str]
    plan: str | None
    name: str


def shares_a_cluster(config: pytest.Config) -> bool:
    scope = config.getini("kafsim_scope")
    if scope not in ("function", "session"):
        raise pytest.UsageError(f"kafsim_scope is function or session, not {scope!r}")
    return bool(scope == "session")


def has_own_cluster(item: pytest.Item) -> bool:
    if item.get_closest_marker("kafsim"):
        return True
    return "kafsim" in getattr(item, "fixturenames", ()) and not shares_a_cluster(item.config)


def request_of(item: pytest.Item) -> Request:
    """Merge the markers. An argument of the test's replaces that of its class or module."""
    flags: list[str] = list(item.config.getini("kafsim_flags"))
    options: dict[str, Any] = {}
    for marker in reversed(list(item.iter_markers("kafsim"))):
        flags += map(str, marker.args)
        options.update(marker.kwargs)
    plan, name = options.pop("plan", None), options.pop("name", item.nodeid)
    if given := item.config.getoption("kafsim_plan"):
        plan = item.config.invocation_params.dir / given
    return Request(flags + to_flags(options), plan and os.fspath(plan), name)
