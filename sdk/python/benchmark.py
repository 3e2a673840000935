"""Measures what a cluster adds to one test: .venv/bin/python benchmark.py [TESTS], after check.sh.

It runs pytest on so many empty tests, with and without the fixture, and takes the difference of their median times.
"""

import json
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

CASES = {
    "no cluster": ("", ""),
    "one broker": ("", ", kafsim"),
    "three brokers and a topic": ('@pytest.mark.kafsim(brokers=3, topics=["orders:6"])', ", kafsim"),
}

CONFTEST = """
import json, time, pytest
times = []

@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol():
    began = time.perf_counter()
    result = yield
    times.append(time.perf_counter() - began)
    return result

def pytest_sessionfinish():
    with open("times.json", "w") as file:
        json.dump(times, file)
"""


def median_milliseconds(marker: str, fixture: str, tests: int) -> float:
    with tempfile.TemporaryDirectory() as project:
        source = f'import pytest\n{marker}\n@pytest.mark.parametrize("n", range({tests}))\ndef test(n{fixture}): pass\n'
        Path(project, "test_cost.py").write_text(source)
        Path(project, "conftest.py").write_text(CONFTEST)
        subprocess.run([sys.executable, "-m", "pytest"], cwd=project, check=True, capture_output=True)
        times: list[float] = json.loads(Path(project, "times.json").read_text())
    return statistics.median(times) * 1000


def main(tests: int) -> None:
    times = {name: median_milliseconds(marker, fixture, tests) for name, (marker, fixture) in CASES.items()}
    empty = times.pop("no cluster")
    for name, time in times.items():
        print(f"{name}: {time - empty:.1f} ms more than an empty test's {empty:.1f} ms")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 200)
