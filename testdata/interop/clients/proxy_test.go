package clients

import (
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// proxy stands between one client and a cluster, so that a test can delay or change answers on Kafka too.
type proxy struct {
	ports map[int32]int32 // the proxy's port for each broker's
	// edit sees each answer before the client does. It may block.
	edit func(kmsg.Response)
}

// newProxy returns the bootstrap servers that lead through a proxy.
func newProxy(t *testing.T, bootstrap string, edit func(kmsg.Response)) string {
	p := &proxy{ports: map[int32]int32{}, edit: edit}
	var addrs []string
	for broker := range strings.SplitSeq(bootstrap, ",") {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		must(t, err)
		t.Cleanup(func() { listener.Close() })
		_, digits, _ := net.SplitHostPort(broker)
		port, err := strconv.Atoi(digits)
		must(t, err)
		p.ports[int32(port)] = int32(listener.Addr().(*net.TCPAddr).Port)
		addrs = append(addrs, listener.Addr().String())
		defer func() { go p.accept(listener, broker) }() // once ports is complete
	}
	return strings.Join(addrs, ",")
}

func (p *proxy) accept(listener net.Listener, broker string) {
	for {
		client, err := listener.Accept()
		if err != nil {
			return
		}
		go p.relay(client, broker)
	}
}

// relay passes on one request at a time, until either side closes.
func (p *proxy) relay(client net.Conn, addr string) {
	defer client.Close()
	broker, err := net.Dial("tcp", addr)
	if err != nil {
		return
	}
	defer broker.Close()
	for {
		request := readFrame(client)
		if request == nil {
			return
		}
		writeFrame(broker, request)
		answer := readFrame(broker)
		if answer == nil {
			return
		}
		writeFrame(client, p.rewrite(request, answer))
	}
}

func (p *proxy) rewrite(request, answer []byte) []byte {
	key := int16(binary.BigEndian.Uint16(request))
	if key == kmsg.ApiVersions.Int16() {
		return answer // its header and version follow rules of their own
	}
	resp, header := kmsg.ResponseForKey(key), 4
	resp.SetVersion(int16(binary.BigEndian.Uint16(request[2:])))
	if resp.IsFlexible() {
		header++
	}
	if err := resp.ReadFrom(answer[header:]); err != nil {
		panic(fmt.Sprint("cannot read the answer to ", kmsg.NameForKey(key), ": ", err))
	}
	switch resp := resp.(type) {
	case *kmsg.MetadataResponse:
		for i, b := range resp.Brokers {
			resp.Brokers[i].Port = p.ports[b.Port]
		}
	case *kmsg.FindCoordinatorResponse:
		for i, c := range resp.Coordinators {
			resp.Coordinators[i].Port = p.ports[c.Port]
		}
	}
	p.edit(resp)
	return resp.AppendTo(answer[:header:header])
}

func readFrame(r io.Reader) []byte {
	var size uint32
	if binary.Read(r, binary.BigEndian, &size) != nil {
		return nil
	}
	frame := make([]byte, size)
	if _, err := io.ReadFull(r, frame); err != nil {
		return nil
	}
	return frame
}

// writeFrame leaves a failure to the next read.
func writeFrame(w io.Writer, frame []byte) {
	_, _ = w.Write(append(binary.BigEndian.AppendUint32(nil, uint32(len(frame))), frame...))
}

// gate returns a channel, and the function that closes it. That is also called when the test ends.
func gate(t *testing.T) (opened <-chan struct{}, open func()) {
	c := make(chan struct{})
	open = sync.OnceFunc(func() { close(c) })
	t.Cleanup(open)
	return c, open
}
