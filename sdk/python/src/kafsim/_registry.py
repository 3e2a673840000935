"""What `kafsim schema` does, on Confluent's routes."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

from ._errors import NotFoundError
from ._http import Transport, segment

__tracebackhide__ = True  # pytest then shows the caller's line

SchemaType: TypeAlias = Literal["AVRO", "PROTOBUF", "JSON"]

_PAGE = 1000


@dataclass(frozen=True)
class SchemaReference:
    """Another schema that a schema uses. `name` is an Avro full name, an import path or a $ref."""

    name: str
    subject: str
    version: int


@dataclass(frozen=True)
class SchemaVersion:
    """One version of a subject. `schema` is its text."""

    subject: str
    version: int
    id: int
    type: SchemaType
    schema: str
    references: tuple[SchemaReference, ...]


def _read_version(fields: Mapping[str, Any]) -> SchemaVersion:
    references = tuple(SchemaReference(r["name"], r["subject"], r["version"]) for r in fields.get("references", ()))
    kind = fields.get("schemaType", "AVRO")
    return SchemaVersion(fields["subject"], fields["version"], fields["id"], kind, fields["schema"], references)


class Registry(Transport):
    """The schema registry. No fault hits these calls."""

    def register_schema(
        self,
        subject: str,
        schema: str | Mapping[str, object],
        *,
        type: SchemaType = "AVRO",
        references: Sequence[SchemaReference] = (),
    ) -> int:
        """Make a schema the subject's next version, unless a version has it already, and return its id."""
        text = schema if isinstance(schema, str) else json.dumps(dict(schema))
        body = {"schema": text, "schemaType": type, "references": references}
        return int(self._call("POST", f"/subjects/{segment(subject)}/versions", body=body)["id"])

    def schema(self, subject: str, version: int | None = None) -> SchemaVersion:
        """Return a version of a subject, by default the latest."""
        path = f"/subjects/{segment(subject)}/versions/{'latest' if version is None else segment(version)}"
        return _read_version(self._call("GET", path))

    def schemas(self) -> list[SchemaVersion]:
        """Return every version of every subject, in every context."""
        versions: list[SchemaVersion] = []
        while True:
            query = {"subjectPrefix": ":*:", "offset": len(versions), "limit": _PAGE}
            page = self._call("GET", "/schemas", query=query)
            versions += map(_read_version, page)
            if len(page) < _PAGE:
                return versions

    def delete_schema(self, subject: str, version: int | None = None, *, permanent: bool = False) -> None:
        """Delete a subject, or one of its versions. Unless that is permanent, its records can still be decoded."""
        path = f"/subjects/{segment(subject)}" + ("" if version is None else f"/versions/{segment(version)}")
        if permanent:
            with suppress(NotFoundError):  # it may be soft-deleted already
                self._call("DELETE", path)
        self._call("DELETE", path, query={"permanent": permanent})
