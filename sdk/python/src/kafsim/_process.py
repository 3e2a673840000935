"""The kafsim program, as docs/reference/embedding.md describes it. It ends when its standard input does."""

from __future__ import annotations

import json
import os
import subprocess
import sys
import tempfile
import threading
from collections.abc import Sequence
from contextlib import suppress
from typing import IO, Any, cast

from ._binary import binary
from ._errors import KafsimError

if sys.platform != "win32":
    import fcntl

__tracebackhide__ = True  # pytest then shows the caller's line

_STOP_SECONDS = 60
_MESSAGE_CHARACTERS = 100_000
_LOG_BYTES = 20_000

# A cluster that its caller has no name for still runs, so this holds it.
_running: set[Process] = set()
_starting = threading.RLock()  # gevent's Popen forks, and so takes it again


class Process:
    def __init__(self, args: Sequence[str], *, name: str | None, cwd: os.PathLike[str] | None = None) -> None:
        env = {**os.environ, "KAFSIM_EXPLORE_NAME": name} if name else None
        command = [binary(), *args]
        # A file, since a pipe that nobody reads would fill. Appending keeps our reads from moving its writes.
        self._log = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
        if sys.platform != "win32":
            fcntl.fcntl(self._log, fcntl.F_SETFL, os.O_APPEND)  # TemporaryFile ignores the "a" of a mode
        self._last_log = ""
        with _starting:
            try:
                # In a group of its own it is spared Ctrl-C, and so still serves the fixtures' teardown.
                self._child = subprocess.Popen(
                    command,
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=self._log,
                    env=env,
                    cwd=cwd,
                    start_new_session=True,
                    creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
                )
            except OSError as error:
                self._log.close()
                raise KafsimError(f"cannot run {command[0]}: {error.strerror}") from None
            self._stdin, self._stdout = cast(IO[bytes], self._child.stdin), cast(IO[bytes], self._child.stdout)
            _running.add(self)
        self.pid = self._child.pid

    @property
    def running(self) -> bool:
        """False after close, and in a forked child."""
        return self in _running

    def read(self) -> dict[str, Any]:
        """Return the next line. If there is none, raise the program's own message."""
        try:
            line = self._stdout.readline()
        except BaseException:
            self.close()
            raise
        with suppress(ValueError):
            if isinstance(message := json.loads(line), dict):
                return message
        status = self.close()
        raise KafsimError(self.log() or f"{binary()} exited with status {status}, and printed {line[:200]!r}")

    def answer(self, failure: str | None) -> None:
        """Say that the test has ended, and why it failed, if it did."""
        line = json.dumps({"passed": failure is None, "message": (failure or "")[:_MESSAGE_CHARACTERS]})
        with suppress(OSError):  # if it has died, its status says so
            self._stdin.write(line.encode() + b"\n")
            self._stdin.flush()

    def close(self) -> int:
        """End the program's input, and return its exit status."""
        if self.running:
            try:
                with suppress(subprocess.TimeoutExpired):
                    self._child.communicate(timeout=_STOP_SECONDS)
            finally:
                self._child.kill()
                self._child.wait()
                self._stdout.close()
                self._last_log = self.log()
                self._log.close()
                _running.discard(self)
        return self._child.returncode

    def log(self) -> str:
        """Return the end of its standard error."""
        if self._log.closed:
            return self._last_log
        self._log.seek(max(self._log.seek(0, os.SEEK_END) - _LOG_BYTES, 0))
        return self._log.read().decode(errors="replace").strip()


def _disown() -> None:
    """Let go of the pipes in a forked child, which would otherwise keep its parent's clusters alive."""
    for process in _running:
        with suppress(OSError):
            process._stdin.close()
        process._stdout.raw.close()  # type: ignore[attr-defined]  # a thread of the parent may hold the buffer's lock
        process._log.close()
        process._child.returncode = 0  # or Popen warns that it is still running
    _running.clear()
    _starting.release()


if sys.platform != "win32":
    os.register_at_fork(before=_starting.acquire, after_in_parent=_starting.release, after_in_child=_disown)
