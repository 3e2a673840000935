import pytest


@pytest.fixture(autouse=True)
def no_outer_settings(monkeypatch):
    """These change an inner pytest's output. On CI, for one, it repeats each failure in its summary."""
    for name in "PYTEST_XDIST_WORKER", "PYTEST_ADDOPTS", "CI", "BUILD_NUMBER", "PY_COLORS", "FORCE_COLOR":
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def run(pytester):
    """Run pytest in a process of its own, since the plugin acts before conftest.py is imported."""
    return lambda *args: pytester.runpytest_subprocess("-p", "no:cacheprovider", *args, timeout=300)
