// Command confluentgo serves the jobs of ../job/serde.go with confluent-kafka-go's serializers.
package main

import (
	"encoding/json"
	"errors"
	"io"
	"log"
	"os"

	"github.com/confluentinc/confluent-kafka-go/v2/kafka"
	"github.com/confluentinc/confluent-kafka-go/v2/schemaregistry"
	"github.com/confluentinc/confluent-kafka-go/v2/schemaregistry/serde"
	"github.com/confluentinc/confluent-kafka-go/v2/schemaregistry/serde/avrov2"
	"github.com/confluentinc/confluent-kafka-go/v2/schemaregistry/serde/jsonschema"
	"github.com/confluentinc/confluent-kafka-go/v2/schemaregistry/serde/protobuf"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/descriptorpb"
	"google.golang.org/protobuf/types/dynamicpb"
)

type spec struct {
	Kind, Topic string
	Serde       struct {
		URL, Password, Type, Schema, Message, Value string
		References                                  []schemaregistry.Reference
		Descriptors, Payload, Header                []byte
		InHeader                                    bool
	}
}

type result struct {
	Payload []byte `json:"payload,omitempty"`
	Header  []byte `json:"header,omitempty"`
	Value   string `json:"value,omitempty"`
}

// order is the tests' Avro record and JSON object.
type order struct {
	ID    string `avro:"id" json:"id"`
	Total struct {
		Units    int    `avro:"units" json:"units"`
		Currency string `avro:"currency" json:"currency"`
	} `avro:"total" json:"total"`
	Note string `avro:"note" json:"note,omitempty"`
}

func main() {
	for commands := json.NewDecoder(os.Stdin); ; {
		var command struct {
			Job  int
			Spec *spec
		}
		if err := commands.Decode(&command); errors.Is(err, io.EOF) {
			return
		} else if err != nil {
			log.Fatal(err)
		}
		if command.Spec == nil {
			continue // a stop, of a job that has ended
		}
		values, err := command.Spec.run()
		done := map[string]any{"job": command.Job, "type": "done", "values": values}
		if err != nil {
			done["error"] = err.Error()
		}
		if err := json.NewEncoder(os.Stdout).Encode(done); err != nil {
			log.Fatal(err)
		}
	}
}

func (s *spec) run() (result, error) {
	client, err := schemaregistry.NewClient(schemaregistry.NewConfigWithBasicAuthentication(s.Serde.URL, "user", s.Serde.Password))
	if err != nil {
		return result{}, err
	}
	defer client.Close()
	var value any = &order{}
	if s.Serde.Type == "PROTOBUF" {
		value, err = s.newMessage()
	}
	switch {
	case err != nil:
		return result{}, err
	case s.Kind == "serialize":
		return s.serialize(client, value)
	}
	return s.deserialize(client, value)
}

func (s *spec) newMessage() (proto.Message, error) {
	var set descriptorpb.FileDescriptorSet
	if err := proto.Unmarshal(s.Serde.Descriptors, &set); err != nil {
		return nil, err
	}
	files, err := protodesc.NewFiles(&set)
	if err != nil {
		return nil, err
	}
	message, err := dynamicpb.NewTypes(files).FindMessageByName(protoreflect.FullName(s.Serde.Message))
	if err != nil {
		return nil, err
	}
	return message.New().Interface(), nil
}

func (s *spec) serialize(client schemaregistry.Client, value any) (out result, err error) {
	config := *serde.NewSerializerConfig()
	if message, ok := value.(proto.Message); ok {
		err = protojson.Unmarshal([]byte(s.Serde.Value), message)
	} else {
		// A schema that is made from a struct has no references.
		config.AutoRegisterSchemas, config.UseLatestVersion = false, true
		_, err = client.Register(s.Topic+"-value", schemaregistry.SchemaInfo{Schema: s.Serde.Schema, SchemaType: s.Serde.Type, References: s.Serde.References}, false)
		err = errors.Join(err, json.Unmarshal([]byte(s.Serde.Value), value))
	}
	if err != nil {
		return out, err
	}
	serializer, base, err := s.newSerializer(client, config)
	if err != nil {
		return out, err
	}
	if s.Serde.InHeader {
		base.SchemaIDSerializer = serde.HeaderSchemaIDSerializer
	}
	headers, payload, err := serializer.SerializeWithHeaders(s.Topic, value)
	if len(headers) > 0 {
		out.Header = headers[0].Value
	}
	out.Payload = payload
	return out, err
}

func (s *spec) newSerializer(client schemaregistry.Client, config serde.SerializerConfig) (serde.Serializer, *serde.BaseSerializer, error) {
	switch s.Serde.Type {
	case "AVRO":
		serializer, err := avrov2.NewSerializer(client, serde.ValueSerde, &avrov2.SerializerConfig{SerializerConfig: config})
		if err != nil {
			return nil, nil, err
		}
		return serializer, &serializer.BaseSerializer, nil
	case "JSON":
		serializer, err := jsonschema.NewSerializer(client, serde.ValueSerde, &jsonschema.SerializerConfig{SerializerConfig: config, EnableValidation: true})
		if err != nil {
			return nil, nil, err
		}
		return serializer, &serializer.BaseSerializer, nil
	}
	serializer, err := protobuf.NewSerializer(client, serde.ValueSerde, &protobuf.SerializerConfig{SerializerConfig: config})
	if err != nil {
		return nil, nil, err
	}
	return serializer, &serializer.BaseSerializer, nil
}

func (s *spec) deserialize(client schemaregistry.Client, value any) (out result, err error) {
	var deserializer serde.Deserializer
	switch s.Serde.Type {
	case "AVRO":
		deserializer, err = avrov2.NewDeserializer(client, serde.ValueSerde, avrov2.NewDeserializerConfig())
	case "JSON":
		deserializer, err = jsonschema.NewDeserializer(client, serde.ValueSerde, jsonschema.NewDeserializerConfig())
	default:
		deserializer, err = protobuf.NewDeserializer(client, serde.ValueSerde, protobuf.NewDeserializerConfig())
	}
	if err != nil {
		return out, err
	}
	var headers []kafka.Header
	if len(s.Serde.Header) > 0 {
		headers = []kafka.Header{{Key: "__value_schema_id", Value: s.Serde.Header}}
	}
	if err := deserializer.DeserializeWithHeadersInto(s.Topic, headers, s.Serde.Payload, value); err != nil {
		return out, err
	}
	var text []byte
	if message, ok := value.(proto.Message); ok {
		text, err = protojson.Marshal(message)
	} else {
		text, err = json.Marshal(value)
	}
	return result{Value: string(text)}, err
}
