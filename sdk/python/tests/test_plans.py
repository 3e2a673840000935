import shlex
import sys

import pytest

BILLING = """
import os, time, weakref, pytest
from confluent_kafka import Producer

pytestmark = pytest.mark.kafsim(topics=["charges"])

def charge(idempotent):
    errors = []
    producer = Producer({
        "bootstrap.servers": os.environ["KAFKA_BOOTSTRAP_SERVERS"], "client.id": "billing", "linger.ms": 0,
        "enable.idempotence": idempotent, "retry.backoff.ms": 10, "reconnect.backoff.ms": 10,
    })
    producer.produce("charges", b"order 1", on_delivery=lambda error, _: errors.append(error))
    assert producer.flush(60) == 0
    return errors[0]
"""

CHARGES_ONCE = """
def test_charges_once(kafsim):
    charge(idempotent="FIXED" in os.environ)
    assert len(kafsim.consume("charges")) == 1
"""

SEARCH = "-o", "kafsim_explore_flags=--only lost-response --runs 1"


def plan(pytester, step, extra=""):
    pytester.makefile(".yaml", plan=f"version: 1\n{extra}\nsteps:\n- {{do: {step}, api: Produce, nth: 1}}")


def test_a_search_finds_a_mistake_and_its_plan_replays(pytester, run, monkeypatch):
    pytester.makepyfile(test_billing=BILLING + CHARGES_ONCE)
    run().assert_outcomes(passed=1)

    result = run("--kafsim-explore", "-n1", *SEARCH)
    result.assert_outcomes(failed=1)
    result.stdout.fnmatch_lines(["*test_charges_once fails when the answer to the first Produce*", "*assert 2 == 1"])
    (recipe,) = {line for line in result.outlines if line.startswith("To replay")}
    replay = shlex.split(recipe.partition(" pytest ")[2])

    result = run(*replay)
    result.assert_outcomes(failed=1)
    result.stdout.fnmatch_lines(["E *assert 2 == 1", "*kafsim's verdict*", "*Cure:*idempotence*"])
    monkeypatch.setenv("FIXED", "1")
    run(*replay).assert_outcomes(passed=1)


def test_each_run_has_new_function_fixtures_and_keeps_wider_ones(pytester, run):
    tests = """
made = []

@pytest.fixture(scope="module")
def database():
    made.append("database")
    yield
    assert made.count("database") == 1 and made.count("app") >= 4

@pytest.fixture
def app(database):
    made.append("app")
    return []

class TestBilling:
    def test_right(self, app, kafsim):
        assert app == [] and not hasattr(self, "used")
        app.append(1)
        self.used = True
        charge(idempotent=True)
        assert len(kafsim.consume("charges")) == 1

class Client:
    living = weakref.WeakSet()

def test_wants_one_broker_and_no_client_of_an_earlier_run():
    assert not Client.living
    client = Client()
    Client.living.add(client)
    assert "," not in os.environ["KAFKA_BOOTSTRAP_SERVERS"]

def test_skipped():
    pytest.skip()

def test_no_client(kafsim):
    pass

def test_always_wrong():
    assert 1 + 1 == 3
"""
    pytester.makepyfile(test_billing=BILLING + tests)
    result = run("--kafsim-explore", *SEARCH)
    result.assert_outcomes(passed=2, skipped=1, failed=2)
    result.stdout.fnmatch_lines(
        [
            "It fails on the explorer's cluster with no disturbance.",
            "> *assert 1 + 1 == 3",
            "*test_right: No failure. Plans tried: 1.",
            "*test_no_client: Not explored*",
        ]
    )


def test_a_replay_is_judged_as_the_search_judges(pytester, run):
    tests = """
@pytest.mark.kafsim(plan="plan.yaml")
class TestGivingUp:
    def test_notices(self):
        assert charge(idempotent=False) is None

    def test_loses_in_silence(self):
        charge(idempotent=False)

    def test_sends_nothing(self):
        pass

    @pytest.mark.kafsim(plan="missing.yaml")
    def test_has_no_plan(self):
        pass
"""
    pytester.makepyfile(test_billing=BILLING + tests)
    plan(pytester, "give-up")
    result = run("-v")
    result.assert_outcomes(passed=1, failed=2, errors=1)
    result.stdout.fnmatch_lines(["*test_notices PASSED*", "*missing.yaml*", "*is lost*still passes*", "*never fired*"])
    assert result.stdout.str().count("Cure:") == 1


def test_a_test_that_hangs_under_a_plan_is_ended(pytester, run):
    pytester.makepyfile(test_billing=BILLING + "def test_hangs():\n charge(idempotent=False)\n time.sleep(600)")
    plan(pytester, "lost-response", "timeout: 1s")
    result = run("--kafsim-plan=plan.yaml")
    result.assert_outcomes(failed=1)
    result.stdout.fnmatch_lines(["*the test hangs: it has not ended after 1 s"])


@pytest.mark.parametrize("scope", ["function", "session"])
def test_the_explore_command_reaches_the_plugins_clusters(pytester, monkeypatch, scope):
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")  # for a quicker start
    pytester.makeini(f"[pytest]\nkafsim_scope = {scope}\nkafsim_flags = --topic charges\naddopts = -p kafsim")
    pytester.makepyfile(test_billing=BILLING.replace("pytestmark", "unused") + CHARGES_ONCE)
    result = pytester.run("kafsim", "explore", "--only=lost-response", "--runs=1", "--", sys.executable, "-m", "pytest")
    assert result.ret == 1
    result.stdout.fnmatch_lines(["*test_billing.py::test_charges_once fails when the answer to the first Produce*"])

    (found,) = pytester.path.glob("kafsim-explore/*.yaml")
    pytester.run("kafsim", "run", "--plan", found, "--", sys.executable, "-m", "pytest").stdout.fnmatch_lines(
        ["E *2 == 1"]
    )


def test_a_plan_that_no_test_would_follow_is_refused(pytester, run):
    pytester.makepyfile("def test_shared(kafsim): pass")
    run("--kafsim-plan=plan.yaml", "-o", "kafsim_scope=session").stderr.fnmatch_lines(["ERROR: *kafsim run --plan*"])
