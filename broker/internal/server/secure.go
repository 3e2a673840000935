package server

import (
	"bufio"
	"crypto/tls"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kbin"

	"github.com/kafsim/kafsim/broker/internal/certs"
	"github.com/kafsim/kafsim/config"
)

// maxLoginFrame caps sasl.server.max.receive.size, as wire caps a SaslAuthenticate request.
const maxLoginFrame = 1 << 20

// tlsConfig returns nil for a plaintext listener.
func tlsConfig(l *config.BrokerListener) (*tls.Config, error) {
	if !l.Protocol.UsesTLS() {
		return nil, nil
	}
	// A failed look-up costs only a name, which TLS.Hosts can supply.
	hostname, _ := os.Hostname()
	addrs, _ := net.InterfaceAddrs()
	hosts := []string{l.Host, hostname}
	for _, address := range l.Brokers {
		hosts = append(hosts, address.AdvertisedHost)
	}
	for _, addr := range addrs {
		if subnet, ok := addr.(*net.IPNet); ok {
			hosts = append(hosts, subnet.IP.String())
		}
	}
	return certs.ListenerConfig(l, hosts)
}

// secure runs the TLS handshake, if the listener speaks TLS.
func (c *connection) secure() error {
	if c.tls == nil {
		return nil
	}
	if c.server.maxIdle > 0 {
		_ = c.socket.SetReadDeadline(time.Now().Add(c.server.maxIdle))
	}
	secured := tls.Server(c.socket, c.tls.current.Load())
	switch err := secured.Handshake(); {
	case errors.As(err, &tls.RecordHeaderError{}):
		return errors.New("this port speaks TLS, and the client does not: turn TLS on in the client")
	case errors.Is(err, io.EOF), errors.Is(err, net.ErrClosed):
		return errDisconnected
	case err != nil:
		return fmt.Errorf("the TLS handshake failed: %w", err)
	}
	// With SASL the login names the principal, so no rule needs to match.
	if chain := secured.ConnectionState().PeerCertificates; len(chain) > 0 && !c.tls.listener.Protocol.UsesSASL() {
		name, err := c.tls.rules.Name(chain[0])
		if err != nil {
			return err
		}
		c.core.Identify(name)
	}
	c.socket, c.in = secured, bufio.NewReader(secured)
	return nil
}

// beforeFrame limits the frames of a client that has not logged in, and answers
// the bare tokens that follow a v0 SASL handshake.
func (c *connection) beforeFrame() error {
	for {
		pending, bare := c.core.LoggingIn()
		if !pending {
			return nil
		}
		start, err := c.in.Peek(4)
		if err != nil {
			return errDisconnected
		}
		size := binary.BigEndian.Uint32(start)
		if int64(size) > int64(c.server.maxLoginSize) {
			return errors.New("it sent too large a frame for a SASL login: is TLS on in the client and off here?")
		}
		if !bare {
			return nil
		}
		if err := c.answerToken(size); err != nil {
			return errDisconnected
		}
	}
}

func (c *connection) answerToken(size uint32) error {
	defer c.claim.Release()
	pieces, err := c.readPieces(4+int(size), nil)
	if err != nil {
		return err
	}
	answer, err := c.core.HandleToken(slices.Concat(pieces...)[4:])
	if err != nil {
		c.mute(c.server.failedLoginDelay)
		return err
	}
	_, err = c.socket.Write(kbin.AppendBytes(nil, answer))
	return err
}
