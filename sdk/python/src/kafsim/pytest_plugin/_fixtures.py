"""The fixtures, and what they add to the report of a failed test."""

from __future__ import annotations

import os
from collections.abc import Generator, Iterator
from contextlib import ExitStack, contextmanager
from datetime import datetime, timezone

import pytest

from .._cluster import Cluster, launch
from .._errors import KafsimError
from .._report import describe_events, describe_findings, describe_groups
from ._request import OWN, SHARED, has_own_cluster, request_of, shares_a_cluster

_FIRST_GROUPS = 10
_LAST_EVENTS = 20
_BEGAN = pytest.StashKey[datetime]()


@contextmanager
def _exported(cluster: Cluster, config: pytest.Config) -> Iterator[None]:
    with pytest.MonkeyPatch.context() as patch:
        for name, value in cluster.env.items():
            patch.setenv(name, value)
        for name in config.getini("kafsim_env"):
            patch.setenv(name, cluster.bootstrap_servers)
        yield


@contextmanager
def _shared_cluster(config: pytest.Config) -> Iterator[Cluster]:
    # Each worker of xdist runs this for itself, and so replaces the addresses that it inherits.
    name = f"session {os.environ.get('PYTEST_XDIST_WORKER', '')}".strip()
    cluster = launch(config.getini("kafsim_flags"), plan=None, name=name, cwd=config.rootpath)
    with cluster, _exported(cluster, config):
        config.stash[SHARED] = cluster
        yield cluster


@pytest.hookimpl(tryfirst=True)  # before pytest-django imports its settings
def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    if shares_a_cluster(early_config):
        stack = ExitStack()
        early_config.add_cleanup(stack.close)
        try:
            stack.enter_context(_shared_cluster(early_config))
        except KafsimError as error:
            raise pytest.UsageError(str(error)) from None


@pytest.fixture(scope="session")
def kafsim_session(pytestconfig: pytest.Config) -> Iterator[Cluster]:
    """One Kafka cluster for the whole run, or for each worker of xdist. Nothing resets it between tests."""
    __tracebackhide__ = True
    with ExitStack() as stack:
        if shares_a_cluster(pytestconfig):
            cluster = pytestconfig.stash[SHARED]
        else:
            cluster = stack.enter_context(_shared_cluster(pytestconfig))
        yield cluster


@pytest.fixture
def kafsim(request: pytest.FixtureRequest) -> Iterator[Cluster]:
    """A Kafka cluster: the test's own, or with kafsim_scope = session and no marker, that of the whole run."""
    item = request.node
    if shares_a_cluster(item.config) and not has_own_cluster(item):
        yield request.getfixturevalue("kafsim_session")
        return
    with ExitStack() as stack:
        if OWN not in item.stash:
            wanted = request_of(item)
            try:
                cluster = launch(wanted.flags, plan=wanted.plan, name=wanted.name, cwd=item.config.rootpath)
            except KafsimError as error:
                raise pytest.fail.Exception(str(error), pytrace=False) from None
            item.stash[OWN] = cluster
            if wanted.plan is None:  # a replay stops its cluster itself, for the verdict
                stack.callback(item.stash.__delitem__, OWN)
                stack.enter_context(cluster)
        stack.enter_context(_exported(item.stash[OWN], item.config))
        yield item.stash[OWN]


@pytest.fixture(autouse=True)
def _kafsim_first(request: pytest.FixtureRequest) -> None:
    """Start the cluster before the test's other fixtures, which may read its variables, and stop it after them."""
    __tracebackhide__ = True
    if has_own_cluster(request.node):
        request.getfixturevalue("kafsim")


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item: pytest.Item) -> None:
    item.stash[_BEGAN] = datetime.now(timezone.utc)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item: pytest.Item) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    report = yield
    if not report.failed:
        return report
    if has_own_cluster(item) or OWN in item.stash:
        cluster, since = item.stash.get(OWN, None), None
    else:
        cluster, since = item.config.stash.get(SHARED, None), item.stash.get(_BEGAN, None)
    if cluster and cluster._process.running and (text := _explain(cluster, since)):
        add_section(report, "kafsim", text)
    return report


def add_section(report: pytest.TestReport, title: str, text: str) -> None:
    """Add to the failure itself where possible, since JUnit XML and --show-capture=no leave other sections out."""
    if add := getattr(report.longrepr, "addsection", None):
        add(title, text)
    else:
        report.sections.append((title, text))


def _explain(cluster: Cluster, since: datetime | None) -> str:
    """With `since`, the cluster is shared, and a test during which nothing happened gets no section."""
    try:
        audit, status, groups = cluster.audit(), cluster.status(), cluster.groups()
        events = [e for e in cluster.events() if e.level != "debug" and (since is None or e.time >= since)]
    except KafsimError as error:
        return str(error)
    findings = audit.findings + audit.notices
    if not events and not findings and since:
        return ""
    parts = [
        f"Kafka {status.kafka_version} at {cluster.bootstrap_servers}, seed {status.seed}, {status.requests} requests",
        "Audit:",
        describe_findings(findings) or "  no findings",
        *(["Groups:", describe_groups(groups[:_FIRST_GROUPS])] if groups else []),
        "Last events:",
        describe_events(events[-_LAST_EVENTS:]) or "  none",
    ]
    log = cluster.log().splitlines()[-_LAST_EVENTS:]
    if log := ["  " + line for line in log if not any(event.message in line for event in events)]:
        parts += ["Log:", *log]
    return "\n".join(parts)
