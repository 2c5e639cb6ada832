"""Publishes one record in each format with Confluent's serializers.

publish.py BROKERS REGISTRY TOPIC TENANT prefix|header, where the last says where a record names its schema.
"""
import json
import sys
from datetime import date, datetime, timezone
from decimal import Decimal

from confluent_kafka import Producer, schema_registry
from confluent_kafka.schema_registry import Schema, SchemaReference, SchemaRegistryClient
from confluent_kafka.schema_registry.avro import AvroSerializer
from confluent_kafka.schema_registry.confluent.type import decimal_pb2
from confluent_kafka.schema_registry.json_schema import JSONSerializer
from confluent_kafka.schema_registry.protobuf import ProtobufSerializer
from confluent_kafka.serialization import MessageField, SerializationContext
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory, text_format, timestamp_pb2

brokers, registry_url, topic, tenant, id_place = sys.argv[1:]
conf = {"schema.id.serializer": getattr(schema_registry, f"{id_place}_schema_id_serializer")}
registry = SchemaRegistryClient({"url": registry_url})
producer = Producer({"bootstrap.servers": brokers})
LEAST, MOST, MOST_UNSIGNED = -(2**63), 2**63 - 1, 2**64 - 1


def publish(kind, serializer, value, key=None):
    headers = {"type": kind}
    encoded = serializer(value, SerializationContext(topic, MessageField.VALUE, headers))
    if key is not None:
        key_serializer = AvroSerializer(registry, '"long"', conf=conf)
        key = key_serializer(key, SerializationContext(topic, MessageField.KEY, headers))
    producer.produce(topic, encoded, key, headers=headers)


def record(name, **fields):
    members = [{"name": field, "type": kind} for field, kind in fields.items()]
    return json.dumps({"type": "record", "name": name, "namespace": "shop", "fields": members})


def publish_avro():
    amount = {"type": "bytes", "logicalType": "decimal", "precision": 28, "scale": 4}
    registry.register_schema("money", Schema(record("Money", amount=amount), "AVRO"))
    order = record(
        "Order",
        tenant="string",
        range={"type": "array", "items": "long"},
        total="shop.Money",
        refund=["null", "Money"],
        at={"type": "long", "logicalType": "timestamp-micros"},
        due={"type": "int", "logicalType": "date"},
    )
    schema = Schema(order, "AVRO", [SchemaReference("shop.Money", "money", 1)])
    serializer = AvroSerializer(registry, schema, conf=conf)
    value = {
        "tenant": tenant,
        "range": [LEAST, MOST, 2**53 + 1],
        "total": {"amount": Decimal("123456789012345678901234.5600")},
        "refund": {"amount": Decimal("-0.0100")},
        "at": datetime(2026, 7, 1, 12, 0, 0, 123456, timezone.utc),
        "due": date(1969, 12, 31),
    }
    publish("avro", serializer, value, MOST)


def add_file(text):
    descriptor_pool.Default().Add(text_format.Parse(text, descriptor_pb2.FileDescriptorProto()))


def publish_protobuf():
    add_file(f"""
        name: "money.proto" package: "shop" syntax: "proto3" dependency: "{decimal_pb2.DESCRIPTOR.name}"
        message_type {{ name: "Money"
          field {{ name: "amount" number: 1 type: TYPE_MESSAGE type_name: ".confluent.type.Decimal" }} }}""")
    add_file(f"""
        name: "order.proto" package: "shop" syntax: "proto3"
        dependency: ["money.proto", "{timestamp_pb2.DESCRIPTOR.name}"]
        message_type {{ name: "Ping" field {{ name: "tenant" number: 1 type: TYPE_STRING }} }}
        message_type {{ name: "Order"
          nested_type {{ name: "Opened" }}
          nested_type {{ name: "Paid"
            field {{ name: "tenant" number: 1 type: TYPE_STRING }}
            field {{ name: "range" number: 2 type: TYPE_INT64 label: LABEL_REPEATED }}
            field {{ name: "unsigned" number: 3 type: TYPE_UINT64 }}
            field {{ name: "total" number: 4 type: TYPE_MESSAGE type_name: ".shop.Money" }}
            field {{ name: "paid_at" number: 5 type: TYPE_MESSAGE type_name: ".google.protobuf.Timestamp" }}
            field {{ name: "stock" number: 6 type: TYPE_MESSAGE label: LABEL_REPEATED
                     type_name: ".shop.Order.Paid.StockEntry" }}
            field {{ name: "discount" number: 7 type: TYPE_INT32 }}
            nested_type {{ name: "StockEntry" options {{ map_entry: true }}
              field {{ name: "key" number: 1 type: TYPE_SINT64 }}
              field {{ name: "value" number: 2 type: TYPE_FIXED64 }} }} }} }}""")
    digits = (-1234567890123456789012345600).to_bytes(12, "big", signed=True)
    paid = {
        "range": [LEAST, MOST],
        "unsigned": MOST_UNSIGNED,
        "total": {"amount": {"value": digits, "scale": 4}},
        "paid_at": {"seconds": 1782907200, "nanos": 123456789},
        "stock": {LEAST: MOST_UNSIGNED},
    }
    for name, fields in [("shop.Ping", {}), ("shop.Order.Paid", paid)]:
        message = message_factory.GetMessageClass(descriptor_pool.Default().FindMessageTypeByName(name))
        publish("protobuf", ProtobufSerializer(message, registry, conf), message(tenant=tenant, **fields))


publish_avro()
publish_protobuf()
serializer = JSONSerializer('{"title": "Order", "type": "object"}', registry, conf=conf)
publish("json-schema", serializer, {"tenant": tenant, "range": [LEAST, MOST_UNSIGNED]})
sys.exit(producer.flush(30))
