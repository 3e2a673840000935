import pytest


def test_each_test_has_a_cluster_that_outlasts_its_other_fixtures(pytester, run):
    pytester.makeini("[pytest]\nkafsim_flags = --brokers 2 --topic always\nkafsim_env = MY_BROKERS")
    pytester.makepyfile("""
        import os, pytest
        from kafsim import connect

        @pytest.fixture
        def app():
            yield os.environ["MY_BROKERS"]
            connect().status()

        def names(cluster):
            return sorted(t.name for t in cluster.topics() if not t.internal)

        @pytest.mark.parametrize("n", range(2))
        def test_fresh(app, kafsim, n):
            assert app == kafsim.bootstrap_servers == os.environ["KAFKA_BOOTSTRAP_SERVERS"]
            assert app.count(",") == 1 and names(kafsim) == ["always"]
            kafsim.create_topic("mine")

        @pytest.mark.kafsim(brokers=3, topics=["outer"])
        class TestMarked:
            @pytest.mark.kafsim(topics=["inner"])
            def test_needs_no_argument(self, app):
                assert app.count(",") == 2 and names(connect()) == ["always", "inner"]

        def test_others_get_nothing():
            assert "MY_BROKERS" not in os.environ

        def test_shared(kafsim_session):
            assert os.environ["MY_BROKERS"] == kafsim_session.bootstrap_servers
    """)
    run("--strict-markers", "-Werror").assert_outcomes(passed=5)


@pytest.mark.parametrize(("args", "clusters"), [((), 1), (("-n2", "--dist=each"), 2)])
def test_one_cluster_is_there_before_any_import(pytester, run, args, clusters):
    pytester.makeini("[pytest]\nkafsim_scope = session")
    pytester.makeconftest("import os\nSERVERS = os.environ['KAFKA_BOOTSTRAP_SERVERS']")
    pytester.makepyfile("""
        import pathlib, pytest
        from conftest import SERVERS

        def test_first(kafsim):
            assert kafsim.bootstrap_servers == SERVERS
            kafsim.create_topic("once")
            pathlib.Path(f"used-{SERVERS}").touch()

        @pytest.mark.kafsim
        def test_own(kafsim):
            assert kafsim.bootstrap_servers != SERVERS

        def test_second(kafsim, kafsim_session):
            assert kafsim is kafsim_session and kafsim.topic("once")
    """)
    run(*args).assert_outcomes(passed=3 * clusters)
    assert len(list(pytester.path.glob("used-*"))) == clusters


@pytest.mark.parametrize("args", [(), ("-n1", "-o", "kafsim_scope=session")])
def test_a_failed_test_shows_the_audit_and_the_events(pytester, run, args):
    pytester.makepyfile(r"""
        from confluent_kafka import Producer

        def test_twice(kafsim):
            kafsim.add_fault("drop-response", api="Produce", times=1)
            producer = Producer({"bootstrap.servers": kafsim.bootstrap_servers, "client.id": "red\x1b[31m"})
            producer.produce("orders", b"1")
            producer.flush(60)
            kafsim.reset_group("billing", "earliest", topic="orders")
            assert len(kafsim.consume("orders")) == 1
    """)
    result = run("--junit-xml=report.xml", "--show-capture=no", *args)
    result.assert_outcomes(failed=1)
    result.stdout.fnmatch_lines(["*- kafsim -*", "Kafka 4.3 at *, seed *", "*Fix: *idempotence*", "*fault-hit: *"])
    result.stdout.fnmatch_lines(["Groups:", "  billing: Empty, members 0, lag 2"], consecutive=True)
    assert "\x1b[31m" not in result.stdout.str()
    assert "fault-hit" in (pytester.path / "report.xml").read_text()


def test_mistakes_are_named(pytester, run):
    pytester.makepyfile("""
        import pytest

        @pytest.mark.kafsim(settings={"num.partitons": 2})
        def test_setting(kafsim): pass

        def test_unused(kafsim):
            kafsim.add_fault("hang", topic="ordres")

        def test_refused(kafsim):
            kafsim.kill_broker(7)
    """)
    result = run()
    result.assert_outcomes(errors=1, failed=1, passed=1, warnings=1)
    result.stdout.fnmatch_lines([">*kill_broker(7)", "E*kafsim.NotFoundError: broker 7*"], consecutive=True)
    result.stdout.fnmatch_lines(["*num.partitions*", "*KafsimWarning: this fault never hit: *ordres*"])

    run("-o", "kafsim_scope=module").stderr.fnmatch_lines(["*function or session, not 'module'"])
    run("-o", "kafsim_scope=session", "-o", "kafsim_flags=--brokres").stderr.fnmatch_lines(["ERROR: *--brokres*"])
