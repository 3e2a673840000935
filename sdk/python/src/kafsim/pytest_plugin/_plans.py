"""Exploring a test, and replaying a plan."""

from __future__ import annotations

import gc
import os
import shlex
import signal
import sys
import threading
import warnings
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, cast

import pytest
from _pytest.runner import runtestprotocol  # the one way to run a test with no report of it

from .._cluster import Cluster
from .._errors import KafsimError
from .._process import Process
from ._fixtures import add_section
from ._request import OWN, has_own_cluster, request_of, shares_a_cluster

if TYPE_CHECKING:
    from _pytest.terminal import TerminalReporter


@dataclass
class _Result:
    """How a test's search ended. Unless it failed, the text's first line sums it up."""

    text: str
    failed: bool = False


_RESULT = pytest.StashKey[_Result]()


@pytest.hookimpl(specname="pytest_runtest_protocol", wrapper=True, tryfirst=True)
def pytest_explore_first(item: pytest.Item) -> Generator[None, object, object]:
    """Search, then let the test run as usual and carry the result. So pytest-timeout does not count the search."""
    # Under kafsim explore -- pytest, that search has the say.
    if item.config.getoption("kafsim_explore") and not os.environ.get("KAFSIM_EXPLORE") and has_own_cluster(item):
        try:
            result = _search(item)
        except KafsimError as error:
            result = _Result(str(error), failed=True)
        if result:
            item.stash[_RESULT] = result
    return (yield)


def _search(item: pytest.Item) -> _Result | None:
    wanted = request_of(item)
    if wanted.plan:
        return None
    if terminal := item.config.pluginmanager.get_plugin("terminalreporter"):
        terminal.write_line(f"kafsim is exploring {item.nodeid}")
    flags = [*wanted.flags, *item.config.getini("kafsim_explore_flags")]
    process = Process(["explore", "--embedded", f"--name={wanted.name}", *flags], name=None, cwd=item.config.rootpath)
    try:
        first = True
        while "report" not in (line := process.read()):
            cluster = Cluster(process, line)
            reports = _run_quietly(item, cluster)
            failure = _failure(reports)
            if first and failure:
                return _Result(f"It fails on the explorer's cluster with no disturbance.\n\n{failure}", failed=True)
            if first and any(report.skipped for report in reports):
                return None
            if first and cluster.status().requests == 0:
                return _Result("Not explored: no Kafka client used its cluster.")
            process.answer(failure)
            first = False
    finally:
        status = process.close()
    if status == 0:
        return _Result(f"No failure. Plans tried: {line['report']['runs']}.\n{line['text']}")
    return _Result(line["text"] + _replay_recipe(item, line["report"]), failed=True)


def _run_quietly(item: pytest.Item, cluster: Cluster) -> list[pytest.TestReport]:
    """Run the test with new function-scoped fixtures, and leave no trace of the run on it."""
    item.stash[OWN] = cluster
    properties = list(item.user_properties)
    try:
        with warnings.catch_warnings(record=True):
            # What the next item shares with this one is kept, so its parent keeps all but the function's fixtures.
            return runtestprotocol(item, log=False, nextitem=cast(pytest.Item, item.parent))
    finally:
        del item.stash[OWN]
        item.user_properties[:] = properties
        item._report_sections.clear()
        if isinstance(item, pytest.Function) and item.cls:  # a method gets a new self
            vars(item).pop("_instance", None)
            item._obj = None
        # A client that a failure's traceback holds would go on calling its ports, which a later cluster may take.
        for name in "last_exc", "last_type", "last_value", "last_traceback":
            vars(sys).pop(name, None)
        gc.collect()


def _failure(reports: list[pytest.TestReport]) -> str | None:
    return next((f"{r.longreprtext}\n{r.capstdout}{r.capstderr}".strip() for r in reports if r.failed), None)


def _replay_recipe(item: pytest.Item, report: dict[str, Any]) -> str:
    if not report["failures"]:
        return ""
    plan = report["failures"][0]["plan"]
    here = item.config.invocation_params.dir
    # With backslashes they would get quotes that cmd.exe does not know.
    module, saved = (os.path.relpath(p, here).replace(os.sep, "/") for p in (item.path, item.config.rootpath / plan))
    command = shlex.join(["pytest", f"{module}::{item.nodeid.partition('::')[2]}", f"--kafsim-plan={saved}"])
    return f"\n\nTo replay a plan:   {command}\nTo keep it as a test: @pytest.mark.kafsim(plan={plan!r})"


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport(item: pytest.Item) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    report = yield
    result = item.stash.get(_RESULT, None)
    if result and report.when == "call" and report.passed:
        if result.failed:
            _fail(item, report, result.text)
        else:
            report.__dict__["kafsim_explored"] = result.text  # xdist sends such attributes along
    return report


def _fail(item: pytest.Item, report: pytest.TestReport, text: str) -> None:
    """Fail with an exception, since pytest's summary and JUnit XML take their line from that."""
    if report.failed:
        add_section(report, "kafsim's verdict", text)
        return
    call = pytest.CallInfo.from_call(lambda: pytest.fail(text, pytrace=False), "call")
    assert call.excinfo
    report.outcome, report.longrepr = "failed", call.excinfo.getrepr(style="value", chain=False)


def pytest_terminal_summary(terminalreporter: TerminalReporter, config: pytest.Config) -> None:
    if not config.getoption("kafsim_explore") or config.getoption("collectonly") or os.environ.get("KAFSIM_EXPLORE"):
        return
    lines, others = [], 0
    for report in terminalreporter.stats.get("passed", []):
        if (text := getattr(report, "kafsim_explored", None)) is None:
            others += 1
        elif config.getoption("verbose") > 0:
            lines.append(f"{report.nodeid}: {text}\n")
        else:
            lines.append(f"{report.nodeid}: {text.splitlines()[0]}")
    if others:
        lines.append(f"Passed without a search, having a plan or no cluster of their own: {others}")
    if others and shares_a_cluster(config):
        lines.append("To explore the cluster of the whole run: kafsim explore -- pytest")
    if lines:
        terminalreporter.section("kafsim explore")
        terminalreporter.line("\n".join(lines))


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> None:
    if config.getoption("kafsim_plan") and items and not any(map(has_own_cluster, items)):
        raise pytest.UsageError(
            "--kafsim-plan needs a test with a cluster of its own; otherwise use kafsim run --plan FILE -- pytest"
        )


@pytest.hookimpl(specname="pytest_runtest_protocol", tryfirst=True)
def pytest_replay(item: pytest.Item, nextitem: pytest.Item | None) -> bool | None:
    """Hold a test's reports back until kafsim has judged the run, which it can only after the fixtures' teardown."""
    if not has_own_cluster(item) or not request_of(item).plan:
        return None
    item.ihook.pytest_runtest_logstart(nodeid=item.nodeid, location=item.location)
    reports = runtestprotocol(item, log=False, nextitem=nextitem)
    if cluster := item.stash.get(OWN, None):
        del item.stash[OWN]
        _judge(item, cluster, reports)
    for report in reports:
        item.ihook.pytest_runtest_logreport(report=report)
    item.ihook.pytest_runtest_logfinish(nodeid=item.nodeid, location=item.location)
    return True


def _judge(item: pytest.Item, cluster: Cluster, reports: list[pytest.TestReport]) -> None:
    if any(report.skipped for report in reports) or not cluster._process.running:
        cluster._process.close()
        return
    failed = [report for report in reports if report.failed]
    try:
        cluster._finish(_failure(reports))
    except (AssertionError, KafsimError) as verdict:
        _fail(item, failed[0] if failed else reports[1], str(verdict))
    else:
        for report in failed:  # a producer was made to give up, and nothing was lost in silence
            report.outcome, report.longrepr = "passed", None


@contextmanager
def _time_limit(item: pytest.Item) -> Iterator[None]:
    """End a phase of a test that hangs under a plan. It takes a signal to interrupt a call that blocks."""
    seconds = item.stash[OWN]._timeout if OWN in item.stash else None
    if sys.platform == "win32" or not seconds or threading.current_thread() is not threading.main_thread():
        yield
        return

    def expire(*_: object) -> None:
        __tracebackhide__ = True
        pytest.fail(f"the test hangs: it has not ended after {seconds:g} s")

    handler = signal.signal(signal.SIGALRM, expire)
    timer = signal.setitimer(signal.ITIMER_REAL, seconds, seconds)  # again, if its own clean-up hangs too
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, *timer)
        signal.signal(signal.SIGALRM, handler)


@pytest.hookimpl(wrapper=True, trylast=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None, None, None]:
    __tracebackhide__ = True
    with _time_limit(item):
        return (yield)


pytest_runtest_setup = pytest_runtest_teardown = pytest_runtest_call
