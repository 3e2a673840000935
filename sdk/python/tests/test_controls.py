import socket
from datetime import datetime, timedelta, timezone

import pytest
from confluent_kafka import Consumer, Producer

from kafsim import Client, KafsimError, KafsimWarning, NotFoundError, Record, WaitTimeoutError, _json, connect, start

pytestmark = pytest.mark.kafsim(brokers=3, topics=["orders:2"])


def send(kafsim, value, **settings):
    producer = Producer({"bootstrap.servers": kafsim.bootstrap_servers, **settings})
    producer.produce("orders", value, partition=0)
    assert producer.flush(60) == 0


def test_records_keep_their_bytes(kafsim):
    at = datetime.now(timezone.utc).replace(microsecond=123000)
    binary = Record(b"\xff\x00", key=b"\xfe", headers=[("h", b"\xfd"), ("h", None)], partition=0, timestamp=at)
    positions = kafsim.produce("orders", binary, "é", "", None, {"n": 2**63}, key="k", headers={"a": 1}, partition=0)
    records = kafsim.consume("orders")

    assert [p.offset for p in positions] == [r.offset for r in records] == [0, 1, 2, 3, 4]
    assert [r.value for r in records] == [b"\xff\x00", "é".encode(), b"", None, b'{"n":9223372036854775808}']
    assert (records[0].key, records[0].headers, records[0].timestamp) == (b"\xfe", [("h", b"\xfd"), ("h", None)], at)
    assert (records[1].text, records[1].key, records[1].headers) == ("é", b"k", [("a", b"1")])
    assert records[4].json() == {"n": 2**63}

    kafsim.produce("copy", *records)
    assert kafsim.consume("copy") == records


def test_a_timestamp_in_nanoseconds_can_be_read(kafsim):
    kafsim.alter_topic("orders", configs={"message.timestamp.after.max.ms": 2**63 - 1})
    producer = Producer({"bootstrap.servers": kafsim.bootstrap_servers})
    producer.produce("orders", b"v", timestamp=2**60)
    assert producer.flush(60) == 0
    assert kafsim.consume("orders")[0].timestamp.year == 9999


def test_consume_and_wait_read_every_page(kafsim):
    kafsim.produce("orders", *range(12_000), partition=1)
    assert kafsim.consume_page("orders").more
    assert [r.json() for r in kafsim.consume("orders")] == list(range(12_000))
    assert len(kafsim.wait_records("orders", 3)) == 12_000
    assert [r.text for r in kafsim.consume("orders", offset=-1)] == ["11999"]


def test_search(kafsim):
    kafsim.produce("orders", "paid", key="a b&c", headers={"x": "1", "y": "2"})
    kafsim.produce("orders", "sent", key="other", headers={"x": "1"})
    hour_ago = datetime.now() - timedelta(hours=1)
    for search in {"key": "a b&c"}, {"grep": "pai", "since": hour_ago}, {"header": "y"}, {"header": ("x=1", "y=2")}:
        assert [r.text for r in kafsim.consume("orders", **search)] == ["paid"]
        assert [r.text for r in kafsim.wait_records("orders", **search)] == ["paid"]
    assert kafsim.consume("orders", until=hour_ago) == []


def test_records_with_a_schema(kafsim):
    schema = {"type": "record", "name": "Order", "fields": [{"name": "id", "type": "long"}]}
    assert kafsim.register_schema("orders-value", schema) == 1
    kafsim.produce("orders", {"id": 7}, value_schema="orders-value")
    (record,) = kafsim.wait_records("orders", decode=True)
    assert (record.value, record.decoded_value, record.value_schema.type) == (b"\0\0\0\0\1\x0e", {"id": 7}, "AVRO")


def test_consume_does_not_pass_over_a_partition_with_no_leader(kafsim):
    leader = kafsim.create_topic("lonely", replicas=1).partitions[0].leader
    with kafsim.outage("kill", leader), pytest.raises(KafsimError, match="no leader"):
        kafsim.consume("lonely")


def test_a_record_that_retention_will_delete_warns(kafsim):
    with pytest.warns(KafsimWarning, match="retention"):
        kafsim.produce("orders", "old", timestamp=datetime(2001, 1, 1))


def test_refusals_have_kafsims_message(kafsim):
    with pytest.raises(NotFoundError, match="ordres") as refusal:
        kafsim.topic("ordres")
    assert refusal.value.status == 404
    with pytest.raises(WaitTimeoutError, match="orders"):
        kafsim.wait_records("orders", 2, timeout=0.01)
    with pytest.raises(KafsimError, match="Produce"):
        kafsim.add_fault("hang", api="Prodcue")


@pytest.mark.parametrize("group", ["a/b c?d#é%41", ".."])
def test_any_group_id_can_be_named(kafsim, group):
    assert kafsim.reset_group(group, 0, topic="orders:1")[0].from_ == -1
    assert kafsim.group(group).id == group
    kafsim.delete_group(group)
    assert kafsim.groups() == []


def test_a_group_is_waited_for_and_explained(kafsim):
    kafsim.produce("orders", "o-1")
    settings = {"group.id": "billing", "client.id": "worker", "auto.offset.reset": "earliest"}
    consumer = Consumer({"bootstrap.servers": kafsim.bootstrap_servers, **settings})
    consumer.subscribe(["orders"])
    consumer.commit(consumer.poll(60), asynchronous=False)
    group = kafsim.wait_group("billing", members=1, lag=0, timeout=timedelta(minutes=1))
    consumer.close()
    assert group.members[0].assignment == {"orders": [0, 1]}
    assert kafsim.explain_group("billing")[0].member.client_id == "worker"


def test_a_fault_lasts_for_its_block(kafsim):
    with pytest.raises(ZeroDivisionError), kafsim.fault("drop-response", api="Produce", times=1) as fault:
        send(kafsim, b"twice")
        raise ZeroDivisionError
    assert (fault.hits, kafsim.faults(), len(kafsim.consume("orders"))) == (1, [], 2)

    with pytest.raises(AssertionError, match=r"(?s)audit failed.*Fix: .*idempotence"):
        kafsim.assert_audit_clean(strict=True)
    kafsim.assert_audit_clean(strict=True, ignore=[finding.rule for finding in kafsim.audit().findings])


@pytest.mark.parametrize(("action", "state"), [("kill", "killed"), ("stop", "stopped"), ("freeze", "frozen")])
def test_an_outage_lasts_for_its_block(kafsim, action, state):
    leader = kafsim.topic("orders").partitions[1].leader
    with pytest.raises(ZeroDivisionError), kafsim.outage(action, leader_of="orders:1") as broker:
        assert (broker.id, kafsim.status().brokers[leader - 1].state) == (leader, state)
        raise ZeroDivisionError
    with kafsim.outage(action, 2):
        kafsim.reset()
    assert {broker.state for broker in kafsim.status().brokers} == {"running"}


def test_events(kafsim):
    last = kafsim.events()[-1]
    assert abs(datetime.now(timezone.utc) - last.time) < timedelta(hours=1)
    following = kafsim.follow_events(after=last.seq, topic="later")
    kafsim.create_topic("later")
    assert next(following) == kafsim.events(topic="later")[0]
    following.close()
    with pytest.raises(WaitTimeoutError):
        next(kafsim.follow_events(topic="never", timeout=1))


def test_snapshots(kafsim, tmp_path):
    kafsim.produce("orders", "kept")
    for snapshot in kafsim.save_snapshot(tmp_path / "state"), tmp_path / "state":
        kafsim.reset()
        kafsim.load_snapshot(snapshot)
        assert [r.text for r in kafsim.consume("orders")] == ["kept"]


def test_durations_go_both_ways(kafsim):
    for given, want in (0.00025, 0.00025), ("7d", 604800), (timedelta(minutes=61, seconds=0.5), 3660.5), (100, 100):
        assert kafsim.slow_replication(2, given).replication_lag == timedelta(seconds=want)
    assert _json.read_time("2030-01-31T09:00:00.5Z") == datetime(2030, 1, 31, 9, 0, 0, 500000, timezone.utc)


@pytest.mark.kafsim(oauth_client="app:a+b", http_token="sesame")
def test_a_guarded_cluster(kafsim):
    assert kafsim.issue_token("app", "a+b").token_type == "Bearer"
    assert kafsim.jwks()["keys"]
    assert connect().bootstrap_servers == kafsim.bootstrap_servers
    with pytest.raises(KafsimError) as refusal:
        Client(kafsim.url).status()
    assert refusal.value.status == 401


def test_a_certificate_is_replaced(tmp_path):
    with start(tls=True, tls_dir=tmp_path) as cluster:
        assert cluster.env["KAFSIM_CA_FILE"] == str(tmp_path / "ca.pem")
        assert cluster.replace_certificate("expired")[0].not_after < datetime.now(timezone.utc)


def test_the_other_controls(kafsim):
    assert kafsim.health().status == "ok" and "/v1/reset" in kafsim.open_api()["paths"]
    assert 'kafsim_broker_up{broker="3"} 1' in kafsim.metrics()
    assert kafsim.advertise({2: "localhost"}).brokers[1].advertised == "localhost"
    assert kafsim.alter_topic("orders", configs={"preallocate": True}).configs == {"preallocate": "true"}
    assert kafsim.alter_topic("orders", delete_configs="preallocate").configs == {}
    assert [r.broker for r in kafsim.reassign("orders", 0, (3, 1)).partitions[0].replicas] == [3, 1]
    assert kafsim.advance_clock("46s").clock_ahead == timedelta(seconds=46)


def test_proxy_variables_are_not_used(kafsim, monkeypatch):
    with socket.socket() as refusing:
        refusing.bind(("127.0.0.1", 0))
        for name in "http_proxy", "HTTP_PROXY", "all_proxy":
            monkeypatch.setenv(name, f"http://127.0.0.1:{refusing.getsockname()[1]}")
        monkeypatch.setenv("no_proxy", "")
        assert connect().health().status == "ok"
