package core

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
	"go.uber.org/zap/zapcore"

	"github.com/kafsim/kafsim/broker/internal/acl"
	"github.com/kafsim/kafsim/broker/internal/fault"
	"github.com/kafsim/kafsim/broker/internal/journal"
	"github.com/kafsim/kafsim/broker/internal/oauth"
	"github.com/kafsim/kafsim/broker/internal/sasl"
	"github.com/kafsim/kafsim/config"
	"github.com/kafsim/kafsim/wire"
)

// minReloginMs is the least time between two re-authentications of a connection (KafkaChannel).
const minReloginMs = 1000

// login is a connection's progress with SASL. Only its request in progress
// changes it, so the connection's goroutine may read it between requests.
type login struct {
	pending      bool // no request but those of SASL is served
	sentVersions bool
	mechanism    string
	exchange     sasl.Exchange // set from the handshake until the outcome
	bare         bool          // handshake v0: tokens come with no request around them
	user         string
	// Wall-clock milliseconds, since clients time their sessions themselves; 0 for never.
	expires, renewed int64
	lastDenied       access
}

func (c *Core) startSecurity() {
	c.users = c.runner.users.Clone()
	if b := c.settings.Broker(); b.AuthorizerClassName != "" {
		c.acls = acl.New(b.SuperUsers, b.AllowEveryoneIfNoACLFound)
	}
}

// CertificateReplaced records that the brokers have a new certificate of some kind.
func (c *Core) CertificateReplaced(kind string) {
	c.emit(journal.Event{Kind: "certificate-replaced", Cause: "requested", Message: "the brokers now present a new certificate, which is " + kind})
}

// Identify names the holder of a connection's client certificate.
func (conn *Conn) Identify(name string) {
	conn.step(func(*Core) { conn.client.Principal = "User:" + name })
}

// LoggingIn reports whether the client has yet to finish a SASL login, and if
// so whether its next frame is a bare token for HandleToken.
func (conn *Conn) LoggingIn() (pending, bareToken bool) {
	return conn.login.pending, conn.login.exchange != nil && conn.login.bare
}

// admit refuses the requests that may not come before a handshake.
func (l *login) admit(h wire.Header) error {
	switch {
	case !l.pending, l.exchange != nil, h.Key == kmsg.SASLHandshake:
	case h.Key != kmsg.ApiVersions || l.sentVersions:
		return fmt.Errorf("client %q sent %s without logging in, and this listener requires SASL: turn SASL on in the client", h.ClientID, h.Key.Name())
	}
	return nil
}

// closeIfUnauthenticated closes the connection of a client whose request interrupts its login, or comes after
// its session has ended, and reports whether it did.
func (c *Core) closeIfUnauthenticated(call *Call) bool {
	switch l, key := &call.conn.login, call.header.Key; {
	case l.exchange != nil && key != kmsg.SASLAuthenticate:
		err := wire.Errorf(kerr.IllegalSaslState, "%s came in the middle of a login", key.Name())
		c.loginFailed(call.conn, "interrupted", err)
		call.finish(Outcome{Response: fault.Refusal(call.request, err, c.topicName), Close: true})
	case l.expires != 0 && !l.pending && c.now.Wall() > l.expires && key != kmsg.SASLHandshake:
		c.loginFailed(call.conn, "session-expired", errors.New("its session has outlived its token or connections.max.reauth.ms, and it has not logged in again"))
		call.finish(Outcome{Close: true})
	default:
		return false
	}
	return true
}

// saslHandshake serves SaslHandshake v0 to v1 (KIP-43, KIP-152), by the rules of SaslServerAuthenticator. After v0
// the tokens come as bare frames, and after v1 in SaslAuthenticate.
func (c *Core) saslHandshake(call *Call, req *kmsg.SASLHandshakeRequest) {
	l := &call.conn.login
	resp := &kmsg.SASLHandshakeResponse{Version: req.Version}
	if mayRenew := l.expires != 0 && c.now.Wall()-l.renewed >= minReloginMs; !l.pending && !mayRenew {
		resp.ErrorCode = kerr.IllegalSaslState.Code
		call.reply(resp)
		return
	}
	resp.SupportedMechanisms = call.conn.listener.Mechanisms
	if !slices.Contains(resp.SupportedMechanisms, req.Mechanism) {
		// The name is left out: a confused client may have put anything there.
		c.loginFailed(call.conn, "unknown-mechanism", fmt.Errorf("its SASL mechanism is not one of %s", strings.Join(resp.SupportedMechanisms, ", ")))
		resp.ErrorCode = kerr.UnsupportedSaslMechanism.Code
		call.finish(Outcome{Response: resp, Close: true})
		return
	}
	if l.user != "" && req.Mechanism != l.mechanism {
		c.loginFailed(call.conn, "bad-credentials", errors.New("it changed its SASL mechanism"))
		call.finish(Outcome{Response: resp, Close: true})
		return
	}
	l.pending, l.mechanism, l.bare, l.exchange = true, req.Mechanism, req.Version == 0, c.users.Begin(req.Mechanism, call.conn.listener.PlainUsers)
	if req.Mechanism == config.OAuthBearer {
		l.exchange = &bearerExchange{exchange: oauth.Exchange{Validator: c.runner.validators[call.conn.listener.Name]}}
	}
	call.reply(resp)
}

// saslAuthenticate serves SaslAuthenticate v0 to v2 (KIP-152, KIP-368), by the rules of SaslServerAuthenticator.
func (c *Core) saslAuthenticate(call *Call, req *kmsg.SASLAuthenticateRequest) {
	resp := &kmsg.SASLAuthenticateResponse{Version: req.Version, SASLAuthBytes: []byte{}}
	if call.conn.login.exchange == nil {
		resp.ErrorCode, resp.ErrorMessage = kerr.IllegalSaslState.Code, new("no SASL login is in progress")
		call.reply(resp)
		return
	}
	answer, err := c.stepLogin(call.conn, req.SASLAuthBytes)
	if err != nil {
		resp.ErrorCode, resp.ErrorMessage = kerr.SaslAuthenticationFailed.Code, new("Authentication failed: "+err.Error())
		call.finish(Outcome{Response: resp, Close: true})
		return
	}
	resp.SASLAuthBytes, resp.ErrorMessage = answer, new("")
	if l := &call.conn.login; !l.pending && l.expires != 0 {
		resp.SessionLifetimeMillis = l.expires - c.now.Wall()
	}
	call.reply(resp)
}

// HandleToken answers a bare SASL token. After an error, which has been logged,
// the connection must close with no answer.
func (conn *Conn) HandleToken(token []byte) (answer []byte, err error) {
	conn.judgeToken(token)
	if !conn.step(func(c *Core) { answer, err = c.stepLogin(conn, token) }) {
		return nil, ErrClosed
	}
	return answer, err
}

func (c *Core) stepLogin(conn *Conn, token []byte) ([]byte, error) {
	l := &conn.login
	answer, user, err := l.exchange.Step(token)
	if user != "" && l.user != "" && user != l.user {
		err = errors.New("a connection cannot change its user")
	}
	var verdict oauth.Verdict
	if bearer, ok := l.exchange.(*bearerExchange); ok {
		verdict = bearer.verdict
	}
	// A refused token is logged at once, since some clients leave without acknowledging that.
	if cause := cmp.Or(verdict.Refusal, err); cause != nil && !verdict.Acknowledged {
		c.loginFailed(conn, "bad-credentials", fmt.Errorf("%s: %w", l.mechanism, cause))
	}
	if err != nil {
		return nil, err
	}
	if user != "" {
		if l.user != "" {
			l.renewed = c.now.Wall()
		}
		l.expires = conn.sessionEnd(c.now.Wall(), verdict.Expires)
		l.pending, l.exchange, l.user, conn.client.Principal = false, nil, user, "User:"+user
	}
	return answer, nil
}

// sessionEnd returns when a login made now ends, in milliseconds, or 0 for never. As in SaslServerAuthenticator,
// that is after connections.max.reauth.ms or at the expiry of its token, whichever comes first.
func (conn *Conn) sessionEnd(now int64, tokenExpiry time.Time) (end int64) {
	text, _ := conn.listener.Setting(conn.login.mechanism, "connections.max.reauth.ms")
	ms, _ := strconv.ParseInt(text, 10, 64) // checked at start
	if ms > 0 {
		end = now + min(ms, maxSkew.Milliseconds())
	}
	if expiry := tokenExpiry.UnixMilli(); !tokenExpiry.IsZero() && (end == 0 || expiry < end) {
		end = max(expiry, now)
	}
	return end
}

// loginFailed leaves the user name out, since people paste passwords there.
func (c *Core) loginFailed(conn *Conn, cause string, err error) {
	c.emit(journal.Event{
		Level: zapcore.WarnLevel, Kind: "authentication-failed", Cause: cause, Broker: new(conn.broker),
		Message: fmt.Sprintf("broker %d closes the connection of %s: %v", conn.broker, conn.peer.Remote, err),
	})
}
