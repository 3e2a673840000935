package goclients

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/bufbuild/protocompile"
	"github.com/hamba/avro/v2"
	"github.com/twmb/franz-go/pkg/sr"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/dynamicpb"

	"github.com/kafsim/kafsim/testdata/interop/clients/job"
)

// FranzRegistry runs a job with franz-go's pkg/sr. That has the routes and the frames, and leaves the encoding to others.
func FranzRegistry(ctx context.Context, j *Job) error {
	client, err := sr.NewClient(sr.URLs(j.Serde.URL), sr.BasicAuth("user", j.Serde.Password))
	if err != nil {
		return err
	}
	if j.Kind == job.Serialize {
		return franzSerialize(ctx, j, client)
	}
	return franzDeserialize(ctx, j, client)
}

func franzSerialize(ctx context.Context, j *Job, client *sr.Client) error {
	schema := sr.Schema{Schema: j.Serde.Schema}
	if err := schema.Type.UnmarshalText([]byte(j.Serde.Type)); err != nil {
		return err
	}
	for _, r := range j.Serde.References {
		schema.References = append(schema.References, sr.SchemaReference(r))
	}
	created, err := client.CreateSchema(ctx, j.Topic+"-value", schema)
	if err != nil {
		return err
	}
	c, err := newCodec(ctx, client, created.Schema)
	if err != nil {
		return err
	}
	body, index, err := c.encode([]byte(j.Serde.Value), j.Serde.Message)
	if err != nil {
		return err
	}
	var frames sr.ConfluentHeader
	var header, prefix []byte
	if j.Serde.InHeader {
		header, err = frames.AppendEncodeGUID(nil, created.GUID, index)
	} else {
		prefix, err = frames.AppendEncode(nil, created.ID, index)
	}
	j.Result = map[string]string{"payload": base64.StdEncoding.EncodeToString(append(prefix, body...)), "header": base64.StdEncoding.EncodeToString(header)}
	return err
}

func franzDeserialize(ctx context.Context, j *Job, client *sr.Client) error {
	var frames sr.ConfluentHeader
	id, guid, body, err := frames.DecodeIDOrGUID(append(j.Serde.Header, j.Serde.Payload...))
	if err != nil {
		return err
	}
	var found sr.SubjectSchema
	if guid != "" {
		found, err = client.SchemaByGUID(ctx, guid)
	} else {
		found.Schema, err = client.SchemaByID(ctx, id)
	}
	if err != nil {
		return err
	}
	c, err := newCodec(ctx, client, found.Schema)
	if err != nil {
		return err
	}
	value, err := c.decode(body)
	j.Result = map[string]string{"value": string(value)}
	return err
}

// codec encodes with a schema as the registry has given it. With neither field it is for JSON.
type codec struct {
	avro  avro.Schema
	proto protoreflect.FileDescriptor
}

func newCodec(ctx context.Context, client *sr.Client, schema sr.Schema) (c codec, err error) {
	files, names := map[string]string{"main.proto": schema.Schema}, &avro.SchemaCache{}
	for _, r := range schema.References {
		referenced, err := client.SchemaByVersion(ctx, r.Subject, r.Version)
		if err == nil && schema.Type == sr.TypeAvro {
			_, err = avro.ParseWithCache(referenced.Schema.Schema, "", names)
		}
		if err != nil {
			return c, err
		}
		files[r.Name] = referenced.Schema.Schema
	}
	switch schema.Type {
	case sr.TypeAvro:
		c.avro, err = avro.ParseWithCache(schema.Schema, "", names)
	case sr.TypeProtobuf:
		c.proto, err = CompileProto(ctx, files, "main.proto")
	}
	return c, err
}

// CompileProto compiles one of some files.
func CompileProto(ctx context.Context, files map[string]string, name string) (protoreflect.FileDescriptor, error) {
	compiler := protocompile.Compiler{Resolver: protocompile.WithStandardImports(&protocompile.SourceResolver{Accessor: protocompile.SourceAccessorFromMap(files)})}
	compiled, err := compiler.Compile(ctx, name)
	if err != nil {
		return nil, err
	}
	return compiled[0], nil
}

// order is the tests' Avro record, since JSON's numbers do not say that they are ints.
type order struct {
	ID    string `avro:"id" json:"id"`
	Total struct {
		Units    int    `avro:"units" json:"units"`
		Currency string `avro:"currency" json:"currency"`
	} `avro:"total" json:"total"`
	Note string `avro:"note" json:"note,omitempty"`
}

func (c codec) encode(value []byte, message string) (body []byte, index []int, err error) {
	switch {
	case c.avro != nil:
		var o order
		if err := json.Unmarshal(value, &o); err != nil {
			return nil, nil, err
		}
		body, err = avro.Marshal(c.avro, o)
		return body, nil, err
	case c.proto != nil:
		m := dynamicpb.NewMessage(c.proto.Messages().ByName(protoreflect.Name(message[strings.LastIndex(message, ".")+1:])))
		if err := protojson.Unmarshal(value, m); err != nil {
			return nil, nil, err
		}
		body, err = proto.Marshal(m)
		return body, []int{m.Descriptor().Index()}, err
	}
	return value, nil, nil
}

func (c codec) decode(body []byte) ([]byte, error) {
	switch {
	case c.avro != nil:
		var o order
		if err := avro.Unmarshal(c.avro, body, &o); err != nil {
			return nil, err
		}
		return json.Marshal(o)
	case c.proto != nil:
		index, body, err := new(sr.ConfluentHeader).DecodeIndex(body, 1)
		if err != nil {
			return nil, fmt.Errorf("the message's index: %w", err)
		}
		m := dynamicpb.NewMessage(c.proto.Messages().Get(index[0]))
		if err := proto.Unmarshal(body, m); err != nil {
			return nil, err
		}
		return protojson.Marshal(m)
	}
	return body, nil
}
