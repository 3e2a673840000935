from __future__ import annotations

import os
import warnings
from collections.abc import Iterable, Mapping, Sequence
from datetime import timedelta
from types import TracebackType
from typing import Any, TypeAlias

from . import _json
from ._client import Client
from ._errors import KafsimError, KafsimWarning
from ._process import Process

__tracebackhide__ = True  # pytest then shows the caller's line

_WARNING = "kafsim: warning: "

_Path: TypeAlias = str | os.PathLike[str]
Flag: TypeAlias = _Path | float | timedelta | Iterable[str] | Mapping[str, object] | None


class Cluster(Client):
    """A cluster that this process has started. It ends with `stop()`, a `with` block, or this process."""

    def __init__(self, process: Process, ready: Mapping[str, Any], *, has_plan: bool = False) -> None:
        self.env: dict[str, str] = ready["env"]
        """The variables by which a program finds the cluster, such as KAFKA_BOOTSTRAP_SERVERS."""
        super().__init__(ready["http"], token=self.env.get("KAFSIM_HTTP_TOKEN"))
        self.bootstrap_servers = ready["bootstrap"]
        self._process = process
        self._has_plan = has_plan
        self._timeout: float | None = ready.get("timeoutMs", 0) / 1000 or None

    def __repr__(self) -> str:
        return f"<kafsim.Cluster {self.bootstrap_servers} {self.url}>"

    def log(self) -> str:
        """Return the end of the cluster's log. It has warnings and errors, unless `log_level` is given."""
        return self._process.log()

    def stop(self) -> None:
        """Stop the cluster and wait for it. Under a plan, raise AssertionError if that showed a mistake."""
        self._finish(None)

    def _finish(self, failure: str | None) -> None:
        if not self._process.running:
            return
        self._process.answer(failure)
        status = self._process.close()
        if status == 1 and self._has_plan:
            raise AssertionError(self.log())
        if status != 0:
            raise KafsimError(f"kafsim exited with status {status}\n{self.log()}".strip())
        for line in self.log().splitlines():
            if line.startswith(_WARNING):
                warnings.warn(line.removeprefix(_WARNING), KafsimWarning, stacklevel=3)

    def __enter__(self) -> Cluster:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, traceback: TracebackType | None
    ) -> bool | None:
        if self._has_plan and self._process.running and error is not None:
            if not isinstance(error, Exception):
                self._process.close()  # an interrupted test gets no verdict
                return None
            self._finish(f"{type(error).__name__}: {error}")
            return True  # kafsim accepts the failure, as it does when a producer is made to give up
        self.stop()
        return None

    def _unreachable(self, error: Exception) -> str:
        return f"{super()._unreachable(error)}\n{self.log()}".strip()


def start(
    *flags: str,
    brokers: int | None = None,
    topics: str | Sequence[str] | Mapping[str, int] = (),
    settings: Mapping[str, object] | None = None,
    kafka_version: str | None = None,
    snapshot: _Path | None = None,
    plan: _Path | None = None,
    name: str | None = None,
    **options: Flag,
) -> Cluster:
    """Start a cluster on free ports, and return once it is ready.

    :param flags: Flags of the kafsim command, as they are typed.
    :param topics: Each is NAME[:PARTITIONS[:REPLICAS]].
    :param settings: Broker settings, by Kafka's names.
    :param snapshot: A file to start from, and for reset() to return to.
    :param plan: A plan of the explorer, to replay. The cluster then has the plan's brokers.
    :param name: What `kafsim explore -- COMMAND` calls this cluster. Under pytest it is the test's name.
    :param options: Any other flag: memory_limit="1GiB", tls=True, user=["app:secret"].
    """
    options.update(brokers=brokers, topics=topics, settings=settings, kafka_version=kafka_version, snapshot=snapshot)
    name = name or os.environ.get("PYTEST_CURRENT_TEST", "").rpartition(" (")[0]
    return launch([*flags, *to_flags(options)], plan=plan, name=name)


def launch(flags: Sequence[str], *, plan: _Path | None, name: str, cwd: os.PathLike[str] | None = None) -> Cluster:
    process = Process(["--embedded", *flags, *to_flags({"plan": plan})], name=name, cwd=cwd)
    ready = process.read()
    try:
        for warning in ready.get("warnings", ()):
            warnings.warn(warning, KafsimWarning, stacklevel=3)
    except KafsimWarning:  # the caller's filters have made it an error
        process.close()
        raise
    return Cluster(process, ready, has_plan=plan is not None)


def to_flags(options: Mapping[str, Flag]) -> list[str]:
    flags = []
    for option, value in options.items():
        flag = {"topics": "topic", "settings": "set"}.get(option, option.rstrip("_").replace("_", "-"))
        items: Iterable[object]
        if isinstance(value, Mapping):
            separator = "=" if flag == "set" else ":"
            items = [f"{key}{separator}{_json.text(item)}" for key, item in value.items()]
        elif isinstance(value, Iterable) and not isinstance(value, str):
            items = value
        else:
            items = [] if value is None else [value]
        flags += [f"--{flag}={_json.text(item)}" for item in items]
    return flags
