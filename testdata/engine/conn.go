package engine

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// largestReply bounds what the engine will read as one frame.
const largestReply = 128 << 20

var errClosed = errors.New("the broker closed the connection")

// conn is a client connection with no behaviour of its own.
type conn struct {
	socket *net.TCPConn
	reader *bufio.Reader
	lastID int32
	// waiting holds the requests that have been sent and not yet answered, oldest first.
	waiting []*pending
}

func dial(addr string) (*conn, error) {
	socket, err := net.DialTimeout("tcp", addr, 10*time.Second)
	if err != nil {
		return nil, err
	}
	return &conn{socket: socket.(*net.TCPConn), reader: bufio.NewReader(socket)}, nil
}

func (c *conn) close() { _ = c.socket.Close() }

// encode returns a request's frame without its length, and its correlation id.
func (c *conn) encode(request kmsg.Request, clientID *string) ([]byte, int32) {
	var options []kmsg.RequestFormatterOpt
	if clientID != nil {
		options = append(options, kmsg.FormatterClientID(*clientID))
	}
	c.lastID++
	frame := kmsg.NewRequestFormatter(options...).AppendRequest(nil, request, c.lastID)
	if frame == nil {
		fail("a field is too long to encode")
	}
	return frame[4:], c.lastID
}

// write ignores errors: the next read finds the connection closed.
func (c *conn) write(data []byte) {
	_ = c.socket.SetWriteDeadline(time.Now().Add(time.Minute))
	_, _ = c.socket.Write(data)
}

// read returns the next frame, errClosed, or os.ErrDeadlineExceeded if none begins in time.
func (c *conn) read(patience time.Duration) ([]byte, error) {
	_ = c.socket.SetReadDeadline(time.Now().Add(patience))
	head, err := c.reader.Peek(4)
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return nil, err
	} else if err != nil {
		return nil, errClosed
	}
	size := binary.BigEndian.Uint32(head)
	if size > largestReply {
		return nil, fmt.Errorf("a reply claims %d bytes", size)
	}
	_ = c.socket.SetReadDeadline(time.Now().Add(time.Minute))
	frame := make([]byte, 4+size)
	if _, err := io.ReadFull(c.reader, frame); err != nil {
		return nil, errClosed
	}
	return frame[4:], nil
}

// ask sends a request and decodes its reply.
func (c *conn) ask(request kmsg.Request, patience time.Duration) (kmsg.Response, error) {
	frame, _ := c.encode(request, new("engine"))
	c.write(framed(frame))
	reply, err := c.read(patience)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", kmsg.NameForKey(request.Key()), err)
	}
	response, _, err := decodeReply(request, reply)
	return response, err
}

// decodeReply decodes a reply's frame, and also returns its body.
func decodeReply(request kmsg.Request, frame []byte) (kmsg.Response, []byte, error) {
	response := request.ResponseKind()
	header := 4
	if request.Key() != int16(kmsg.ApiVersions) && response.IsFlexible() {
		header++ // no tagged header field exists
	}
	if len(frame) < header || header == 5 && frame[4] != 0 {
		return nil, nil, errors.New("bad reply header")
	}
	body := frame[header:]
	const unsupportedVersion = "\x00\x23"
	if request.Key() == int16(kmsg.ApiVersions) && len(body) >= 2 && string(body[:2]) == unsupportedVersion {
		response.SetVersion(0)
	}
	return response, body, response.ReadFrom(body)
}

// login authenticates with SASL/PLAIN.
func (c *conn) login(user string, patience time.Duration) error {
	if _, err := c.ask(&kmsg.SASLHandshakeRequest{Version: 1, Mechanism: "PLAIN"}, patience); err != nil {
		return err
	}
	token := []byte("\x00" + user + "\x00" + Password(user))
	response, err := c.ask(&kmsg.SASLAuthenticateRequest{Version: 2, SASLAuthBytes: token}, patience)
	if err == nil && response.(*kmsg.SASLAuthenticateResponse).ErrorCode != 0 {
		err = fmt.Errorf("%s could not log in", user)
	}
	return err
}
