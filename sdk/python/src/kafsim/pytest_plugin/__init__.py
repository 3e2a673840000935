"""The pytest plugin. Installing the package turns it on, and it starts nothing until a test or a setting asks."""

import pytest

pytest_plugins = ["kafsim.pytest_plugin._fixtures", "kafsim.pytest_plugin._plans"]


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("kafsim")
    group.addoption(
        "--kafsim-explore",
        action="store_true",
        help="run each test that has its own cluster under many failures of Kafka, and report those that break it",
    )
    group.addoption("--kafsim-plan", metavar="FILE", help="replay this plan in each test that has its own cluster")
    parser.addini(
        "kafsim_scope",
        "function for a cluster for each test, or session for one that starts before conftest.py is imported",
        default="function",
    )
    parser.addini("kafsim_flags", "flags for every cluster, such as --brokers 3 --topic orders:6", type="args")
    parser.addini("kafsim_env", "further variables that get the brokers' addresses", type="args")
    parser.addini("kafsim_explore_flags", "flags for --kafsim-explore, such as --runs 20 --harsh", type="args")


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers",
        "kafsim(brokers=1, topics=[], settings={}, plan=None, ...): "
        "give the test its own cluster, with these arguments of kafsim.start()",
    )
    if config.getoption("kafsim_explore") and config.getoption("kafsim_plan"):
        raise pytest.UsageError("give --kafsim-explore or --kafsim-plan, not both")
