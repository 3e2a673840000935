"""What a failed test shows."""

from __future__ import annotations

from collections.abc import Iterable

from . import models


def describe_findings(findings: Iterable[models.Finding]) -> str:
    lines = []
    for finding in findings:
        times = f" ({finding.count} times)" if finding.count > 1 else ""
        lines += [f"{finding.severity} {finding.rule}{times}: {finding.message}", f"  Fix: {finding.fix}"]
    return _indent(lines)


def describe_groups(groups: Iterable[models.Group]) -> str:
    lines = []
    for group in groups:
        waiting = f", waiting for {'; '.join(group.waiting_for)}" if group.waiting_for else ""
        lines.append(f"{group.id}: {group.state}, members {len(group.members)}, lag {group.lag}{waiting}")
    return _indent(lines)


def describe_events(events: Iterable[models.Event]) -> str:
    return _indent(f"{e.time.astimezone().time().isoformat('milliseconds')} {e.kind}: {e.message}" for e in events)


def _indent(lines: Iterable[str]) -> str:
    """Also escape what could act on a terminal, since clients choose the names in these lines."""
    return "\n".join("  " + "".join(c if c.isprintable() else repr(c)[1:-1] for c in line) for line in lines)
