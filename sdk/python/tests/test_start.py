import os
import select
import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import version
from pathlib import Path

import pytest
from confluent_kafka import Producer

import kafsim


def has_ended(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True).stdout.strip()
    return state == "" or state.startswith("Z")


def await_end(pid):
    deadline = time.monotonic() + 60
    while not has_ended(pid):
        assert time.monotonic() < deadline, f"process {pid} still runs"
        time.sleep(0.01)


def test_arguments_become_flags():
    settings = {"num.partitions": 4, "auto.create.topics.enable": False}
    with kafsim.start("--rack", "r", brokers=2, topics={"a": 3}, settings=settings, memory_limit="64MiB") as cluster:
        status = cluster.status()
        assert [broker.rack for broker in status.brokers] == ["r", "r"] and status.memory_limit_bytes == 64 << 20
        assert (len(cluster.topic("a").partitions), len(cluster.create_topic("b").partitions)) == (3, 4)
    assert has_ended(cluster._process.pid)
    cluster.stop()
    with pytest.raises(kafsim.KafsimError, match="does not answer"):
        cluster.status()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"settings": {"num.partitons": 2}}, "num.partitions"),
        ({"brokres": 3}, "brokres"),
        ({"plan": "no.yml"}, "no.yml"),
    ],
)
def test_a_cluster_that_does_not_start_says_why(options, message):
    with pytest.raises(kafsim.KafsimError, match=message):
        kafsim.start(**options)


def test_a_setting_that_has_no_effect_gives_a_warning():
    with pytest.warns(kafsim.KafsimWarning, match="no effect.*num.io.threads") as caught:
        kafsim.start(settings={"num.io.threads": 2}).stop()
    assert [warning.filename for warning in caught] == [__file__]

    before = set(kafsim._process._running)
    with pytest.raises(kafsim.KafsimWarning):  # these tests make every warning an error
        kafsim.start(settings={"num.io.threads": 2})
    assert kafsim._process._running == before


def test_reading_the_log_does_not_move_its_writes():
    with kafsim.start(log_level="info") as cluster:
        first = cluster.log()
        cluster._process._log.seek(0)  # as in the middle of a read
        cluster.create_topic("later")
    assert cluster.log().startswith(first) and "later" in cluster.log()


def test_no_process_is_left_after_sigkill_of_the_command():
    with subprocess.Popen(["kafsim", "run", "sh", "-c", "echo $$; exec sleep 100"], stdout=subprocess.PIPE) as command:
        pid = int(command.stdout.readline())
        program = subprocess.check_output(["ps", "-o", "comm=", "-p", str(command.pid)], text=True)
        assert os.path.basename(program.strip()) == "kafsim", "the command should be the binary, with no wrapper"
        command.kill()
    await_end(pid)


def test_the_applications_variables_are_not_settings(monkeypatch):
    monkeypatch.setenv("KAFKA_NUM_PARTITIONS", "7")
    with kafsim.start() as cluster:
        assert len(cluster.create_topic("t").partitions) == 1


def test_the_command_is_on_the_path_and_has_the_packages_version():
    assert os.path.samefile(shutil.which("kafsim"), kafsim.binary())
    assert version("kafsim") in subprocess.check_output(["kafsim", "version"], text=True)


def test_kafsim_bin_overrides_the_binary(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("KAFSIM_BIN", "./other")
    with pytest.raises(kafsim.KafsimError, match=r"cannot run .*other: No such file"):
        kafsim.start()
    Path("other").write_text("#!/bin/sh\necho hello\n")
    Path("other").chmod(0o755)
    with pytest.raises(kafsim.KafsimError, match=r"other exited with status 0, and printed b'hello"):
        kafsim.start()


def test_a_cluster_that_has_died_is_reported():
    cluster = kafsim.start()
    os.kill(cluster._process.pid, signal.SIGKILL)
    with pytest.raises(kafsim.KafsimError, match="status -9"):
        cluster.stop()


def test_threads_start_their_own():
    with ThreadPoolExecutor(4) as pool:
        clusters = list(pool.map(lambda n: kafsim.start(topics=f"t{n}"), range(4)))
    for n, cluster in enumerate(clusters):
        with cluster:
            assert [topic.name for topic in cluster.topics() if not topic.internal] == [f"t{n}"]


FORKS = """
import gc, os, sys, kafsim
pid = kafsim.start()._process.pid
gc.collect()
with kafsim.start() as other:
    if os.fork() == 0:
        sys.exit()  # through the block's exit, which must leave the parent's cluster alone
    assert os.wait()[1] == 0
    other.status()
    if os.fork() == 0:
        other.status()
        print(pid, other._process.pid, flush=True)
    sys.stdin.read()
"""


def test_no_process_is_left_after_sigkill_though_a_forked_child_lives_on():
    with subprocess.Popen([sys.executable, "-c", FORKS], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as runner:
        pids = [int(pid) for pid in runner.stdout.readline().split()]
        assert len(pids) == 2 and not any(map(has_ended, pids))
        runner.kill()
        for pid in pids:
            await_end(pid)
        assert not select.select([runner.stdout], [], [], 0)[0], "the forked child should still hold its output"


def test_the_import_is_light():
    code = "import sys, kafsim; print(*{'http.client', 'ssl', 'pytest', 'importlib.metadata'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code]).strip() == b""


def test_a_block_replays_a_plan(tmp_path):
    plan = tmp_path / "plan.yaml"
    plan.write_text("version: 1\nsteps:\n- {do: lost-response, api: Produce, nth: 1}\n")

    def replay(idempotent):
        with kafsim.start(plan=plan, topics="charges") as cluster:
            producer = Producer({"bootstrap.servers": cluster.bootstrap_servers, "enable.idempotence": idempotent})
            producer.produce("charges", b"1")
            assert producer.flush(60) == 0
            assert len(cluster.consume("charges")) == 1

    replay(idempotent=True)
    with pytest.raises(AssertionError, match="the answer to the first Produce"):
        replay(idempotent=False)
    with pytest.raises(AssertionError, match="never fired"):
        kafsim.start(plan=plan).stop()
