import pytest

from kafsim import KafsimError, KafsimWarning, NotFoundError, SchemaReference, SchemaVersion, start

MONEY = 'syntax = "proto3";\n\nmessage Money {\n  int64 cents = 1;\n}\n'
PAYMENT = 'syntax = "proto3"; import "money.proto"; message Payment { Money total = 1; }'


@pytest.mark.kafsim(http_token="sesame")
def test_schemas_are_registered_read_and_deleted(kafsim):
    subject, reference = "com.shop/money?", SchemaReference("money.proto", "com.shop/money?", 1)
    assert kafsim.register_schema(subject, MONEY, type="PROTOBUF") == 1
    assert kafsim.register_schema("payment", PAYMENT, type="PROTOBUF", references=[reference]) == 2
    assert kafsim.schema(subject) == SchemaVersion(subject, 1, 1, "PROTOBUF", MONEY, ())
    assert kafsim.schema("payment", 1).references == (reference,)

    kafsim.register_schema(":.dev:n", '"int"')
    kafsim.register_schema(":.dev:n", {"type": "long"})
    with pytest.raises(KafsimError, match="incompatible") as refused:
        kafsim.register_schema(":.dev:n", '"string"')
    assert (refused.type, refused.value.status) == (KafsimError, 409)

    kafsim.delete_schema(":.dev:n", 2, permanent=True)
    kafsim.delete_schema("payment")
    assert {(v.subject, v.version, v.type) for v in kafsim.schemas()} == {
        (":.dev:n", 1, "AVRO"),
        (subject, 1, "PROTOBUF"),
    }
    kafsim.delete_schema("payment", permanent=True)
    with pytest.raises(NotFoundError, match="payment"):
        kafsim.delete_schema("payment", permanent=True)


def test_the_list_goes_on_past_a_page(kafsim):
    for n in range(1001):
        kafsim.register_schema(f"s{n}", '"int"')
    assert len({version.subject for version in kafsim.schemas()}) == len(kafsim.schemas()) == 1001


def test_no_fault_hits_them():
    with pytest.warns(KafsimWarning, match="never hit.*SchemaRegistry"), start() as cluster:
        cluster.add_fault("error", api="SchemaRegistry", error="500")
        assert cluster.register_schema("n", '"int"') == 1
