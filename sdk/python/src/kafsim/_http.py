"""Requests to the control API. http.client is used because it reads no proxy variables."""

from __future__ import annotations

import json
from collections.abc import Generator, Mapping
from typing import Any
from urllib.parse import quote, urlencode, urlsplit

from . import _json
from ._errors import KafsimError, NotFoundError, WaitTimeoutError

__tracebackhide__ = True  # pytest then shows the caller's line

_AGENT = "kafsim"  # which the registry's faults spare


def segment(value: object) -> str:
    """Escape one part of a path. The dots too, or a group named .. would lead elsewhere."""
    return quote(str(value), safe="").replace(".", "%2E")


class Transport:
    """Each request has its own connection, so threads and forked children can share a client."""

    def __init__(self, url: str, *, token: str | None = None) -> None:
        self.url = url.rstrip("/")
        """The address of the control API, the dashboard and the schema registry."""
        self._address = urlsplit(self.url)
        if self._address.scheme != "http" or not self._address.hostname:
            raise ValueError(f"{url!r} is not an address such as http://localhost:9080")
        self._headers = {"Authorization": f"Bearer {token}"} if token else {}

    def _call(
        self,
        method: str,
        path: str,
        *,
        query: Mapping[str, object] | None = None,
        body: Mapping[str, object] | None = None,
    ) -> Any:
        given = {name: value for name, value in (body or {}).items() if value is not None}
        content = json.dumps(given, default=_json.write).encode() if given else None
        return json.loads(self._read(method, path, query=query, content=content))

    def _read(
        self,
        method: str,
        path: str,
        *,
        query: Mapping[str, object] | None = None,
        content: bytes | None = None,
        content_type: str = "application/json",
    ) -> bytes:
        return b"".join(self._answer(method, path, query=query, content=content, content_type=content_type))

    def _answer(
        self,
        method: str,
        path: str,
        *,
        query: Mapping[str, object] | None = None,
        content: bytes | None = None,
        content_type: str = "application/json",
        follow: bool = False,
        timeout: float | None = None,
    ) -> Generator[bytes, None, None]:
        """Yield the answer whole or, with `follow`, a line at a time."""
        import http.client  # slow to import, and many programs call no control

        connection = http.client.HTTPConnection(self._address.netloc, timeout=timeout)
        try:
            headers = {**self._headers, "Content-Type": content_type, "User-Agent": _AGENT}
            connection.request(method, self._address.path + path + _query(query or {}), content, headers)
            with connection.getresponse() as response:
                if response.status != 200:
                    raise _refusal(response.status, response.read())
                yield from response if follow else [response.read()]
        except (OSError, http.client.HTTPException) as error:
            if timeout is not None and isinstance(error, TimeoutError):
                raise WaitTimeoutError(f"nothing came from {path} within {timeout:g} s") from None
            raise KafsimError(self._unreachable(error)) from None
        finally:
            connection.close()

    def _unreachable(self, error: Exception) -> str:
        return f"kafsim does not answer at {self.url}: {error}"


def _query(query: Mapping[str, object]) -> str:
    pairs = [
        (name, _json.text(item))
        for name, value in query.items()
        if value is not None
        for item in (value if isinstance(value, list | tuple | set) else [value])
    ]
    return "?" + urlencode(pairs) if pairs else ""


def _refusal(status: int, body: bytes) -> KafsimError:
    kinds = {404: NotFoundError, 409: WaitTimeoutError}
    try:
        answer = json.loads(body)
        message = answer.get("error_description") or answer.get("message") or answer["error"]
        if "error_code" in answer:  # the registry's 409 is an incompatible schema
            del kinds[409]
    except (ValueError, KeyError, AttributeError):
        message = f"status {status}: {body[:200]!r}"
    message = message.removesuffix(": context deadline exceeded")
    return kinds.get(status, KafsimError)(message, status)
