import os

import pytest


@pytest.fixture(autouse=True)
def no_outer_settings(monkeypatch):
    if "PYTEST_XDIST_WORKER" in os.environ:
        monkeypatch.delenv("PYTEST_XDIST_WORKER")


@pytest.fixture
def run(pytester):
    """Run pytest in a process of its own, since the plugin acts before conftest.py is imported."""
    return lambda *args: pytester.runpytest_subprocess("-p", "no:cacheprovider", *args, timeout=300)
