package protobuf

import (
	"context"
	"encoding/base64"
	"strings"

	"github.com/bufbuild/protocompile"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/kafsim/kafsim/broker/registry/internal/pairs"
)

// compile gives a schema's descriptor as protoc would make it.
func compile(s pairs.Schema) (protoreflect.FileDescriptor, error) {
	files := map[string]string{"main.proto": s.Text}
	for _, part := range strings.Split(builtinTypes, "\n-- ")[1:] {
		path, text, _ := strings.Cut(part, "\n")
		files[path] = text
	}
	for queue := s.References; len(queue) > 0; queue = queue[1:] {
		files[queue[0].Name] = queue[0].Schema.Text
		queue = append(queue, queue[0].Schema.References...)
	}
	resolver := protocompile.WithStandardImports(&protocompile.SourceResolver{Accessor: protocompile.SourceAccessorFromMap(files)})
	compiled, err := (&protocompile.Compiler{Resolver: resolver}).Compile(context.Background(), "main.proto")
	if err != nil {
		return nil, err
	}
	return compiled[0], nil
}

func asBase64(fd protoreflect.FileDescriptor) string {
	data, err := proto.MarshalOptions{Deterministic: true}.Marshal(protodesc.ToFileDescriptorProto(fd))
	if err != nil {
		panic(err)
	}
	return base64.StdEncoding.EncodeToString(data)
}
