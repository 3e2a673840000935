package core

import (
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/broker/internal/oauth"
)

// AcceptTokens gives the listeners that offer OAUTHBEARER their validators, before any client connects.
func (r *Runner) AcceptTokens(byListener map[string]oauth.Validator) { r.validators = byListener }

// bearerExchange is an OAUTHBEARER login. A signature and a JWKS file are slow work, so each
// message is judged before the lock is taken, and Step only hands over the verdict.
type bearerExchange struct {
	exchange oauth.Exchange
	verdict  oauth.Verdict
}

func (e *bearerExchange) Step([]byte) (answer []byte, user string, err error) {
	return append([]byte{}, e.verdict.Challenge...), e.verdict.Principal, e.verdict.Err
}

func (r *Runner) judgeAuthenticate(call *Call) {
	call.conn.judgeToken(call.request.(*kmsg.SASLAuthenticateRequest).SASLAuthBytes)
}

func (conn *Conn) judgeToken(message []byte) {
	if e, ok := conn.login.exchange.(*bearerExchange); ok {
		e.verdict = e.exchange.Step(message, conn.core.runner.clock())
	}
}
