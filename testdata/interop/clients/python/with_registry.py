"""The serializers of confluent-kafka, with the schema registry."""

import json
from base64 import b64decode, b64encode
from collections.abc import Callable

from confluent_kafka.schema_registry import Schema, SchemaReference, SchemaRegistryClient, header_schema_id_serializer
from confluent_kafka.schema_registry.avro import AvroDeserializer, AvroSerializer
from confluent_kafka.schema_registry.json_schema import JSONDeserializer, JSONSerializer
from confluent_kafka.schema_registry.protobuf import ProtobufDeserializer, ProtobufSerializer
from confluent_kafka.serialization import MessageField, SerializationContext
from google.protobuf import descriptor_pb2, json_format, message_factory
from google.protobuf.message import Message

from job import Job, Serde, Values

HEADER = "__value_schema_id"


def connect(serde: Serde) -> SchemaRegistryClient:
    return SchemaRegistryClient({"url": serde["url"], "basic.auth.user.info": "user:" + serde["password"]})


def message_class(serde: Serde) -> type[Message]:
    files = descriptor_pb2.FileDescriptorSet.FromString(b64decode(serde["descriptors"])).file
    found: type[Message] = message_factory.GetMessages(files)[serde["message"]]
    return found


def schema_of(serde: Serde) -> Schema:
    return Schema(serde["schema"], serde["type"], [SchemaReference(**r) for r in serde["references"]])


def serialize(job: Job) -> Values:
    serde = job.spec["serde"]
    headers: dict[str, str | bytes | None] = {}
    context = SerializationContext(job.spec["topic"], MessageField.VALUE, headers)
    conf = {"schema.id.serializer": header_schema_id_serializer} if serde["inHeader"] else {}
    with connect(serde) as client:
        if serde["type"] == "AVRO":
            payload = AvroSerializer(client, schema_of(serde), conf=conf)(json.loads(serde["value"]), context)
        elif serde["type"] == "JSON":
            payload = JSONSerializer(schema_of(serde), client, conf=conf)(json.loads(serde["value"]), context)
        else:
            message = json_format.Parse(serde["value"], message_class(serde)())
            payload = ProtobufSerializer(type(message), client, conf)(message, context)
    header = headers.get(HEADER, b"")
    assert payload is not None and isinstance(header, bytes)
    return {"payload": b64encode(payload).decode(), "header": b64encode(header).decode()}


def deserialize(job: Job) -> Values:
    serde = job.spec["serde"]
    payload, header = b64decode(serde["payload"]), serde["header"]
    context = SerializationContext(job.spec["topic"], MessageField.VALUE, {HEADER: b64decode(header)} if header else {})
    with connect(serde) as client:
        if serde["type"] == "AVRO":
            value = AvroDeserializer(client)(payload, context)
        elif serde["type"] == "JSON":
            value = JSONDeserializer(None, schema_registry_client=client)(payload, context)
        else:
            value = json_format.MessageToDict(ProtobufDeserializer(message_class(serde), {}, client)(payload, context))
    return {"value": json.dumps(value)}


KINDS: dict[str, Callable[[Job], Values]] = {"serialize": serialize, "deserialize": deserialize}
