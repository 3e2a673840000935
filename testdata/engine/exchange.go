package engine

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"reflect"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// The outcomes that are not replies.
const (
	closed     = "closed"
	refused    = "refused"
	noReply    = "no reply"
	noReplyYet = "no reply yet"
)

// options are the lower-case arguments that a request may have.
var options = []string{
	"ignore", "only", "mask", "where", "differs", "settle", "as", "times",
	"on", "at", "client", "trail", "cut", "async", "save", "learn", "until", "while",
}

type connKey struct {
	name   string
	broker int32
}

// pending is a request that has been sent.
type pending struct {
	step    string
	args    *value
	key     connKey
	conn    *conn
	request kmsg.Request // nil for raw bytes whose reply is not decoded
	id      int32        // 0 for raw bytes

	outcome string // set when there is no reply to decode
	frame   []byte
}

func (p *pending) done() bool { return p.outcome != "" || p.frame != nil }

// request plays a statement that names an API, once for each of its versions.
func (r *run) request(s *statement) {
	key := apiNamed(s.verb)
	oldest, newest := r.versions(key)
	versions, source := []*value{number(newest)}, &value{items: s.args.items}
	if len(source.items) > 0 && source.items[0].key == "" {
		text := strings.TrimPrefix(r.interpolate(source.items[0].text), "v")
		text = strings.ReplaceAll(text, "*", fmt.Sprintf("%d..%d", oldest, newest))
		versions = sequence(scalar(strings.ReplaceAll(text, "newest", fmt.Sprint(newest))))
		source.items = source.items[1:]
	}
	for _, version := range versions {
		r.vars["version"] = version
		args := r.eval(&value{kind: object, items: source.items})
		request := fresh(reflect.TypeOf(kmsg.RequestForKey(key)).Elem()).Interface().(kmsg.Request)
		request.SetVersion(int16(version.int()))
		r.fillMessage(request, slices.DeleteFunc(slices.Clone(args.items), isOption))
		r.bridge(request)
		r.play(r.label(fmt.Sprintf("%s v%s", kmsg.NameForKey(key), version.text), source), request, args)
	}
}

func isOption(v *value) bool {
	if v.key != "" && unicode.IsUpper(rune(v.key[0])) {
		return false
	}
	if !slices.Contains(options, v.key) {
		fail("%q is neither Field=value nor one of the options %v", v.key+"="+v.String(), options)
	}
	return true
}

// label names a step in the recording.
func (r *run) label(head string, source *value) string {
	const longest = 120
	text := []rune(strings.TrimSpace(head + " " + source.inner()))
	if len(text) > longest {
		text = append(text[:longest], '…')
	}
	if len(r.loops) > 0 {
		return string(text) + " # " + strings.Join(r.loops, " ")
	}
	return string(text)
}

func (r *run) play(step string, request kmsg.Request, args *value) {
	if name := args.field("async"); name != nil {
		r.parked[name.text] = r.send(step, request, args)
		return
	}
	for range scalar(args.option("times", "1")).int() - 1 {
		check(r.await(r.send(step, request, args), r.patience))
	}
	var p *pending
	var reply *value
	met := poll(r.patience, func() bool {
		defer r.party.takeTurn(request)()
		p = r.send(step, request, args)
		reply = r.receive(p)
		return satisfies(reply, args)
	})
	if !met {
		fail("the step's condition never held; the last reply was: %s", reply.inner())
	}
	r.conclude(p, reply)
}

func (r *run) raw(s *statement, args *value) {
	p := r.open(r.label("raw", s.args), nil, args)
	if as := args.field("as").elements(); len(as) == 2 {
		p.request = kmsg.RequestForKey(apiNamed(as[0].text))
		p.request.SetVersion(int16(as[1].int()))
	}
	if p.conn != nil {
		p.conn.write(joined(args.positional()))
	}
	if name := args.field("async"); name != nil {
		r.parked[name.text] = p
		return
	}
	r.conclude(p, r.receive(p))
}

// open finds or makes the step's connection, and queues the step on it.
func (r *run) open(step string, request kmsg.Request, args *value) *pending {
	p := &pending{step: step, args: args, request: request, key: connKey{name: args.option("on", "main")}}
	switch at := args.field("at"); {
	case at != nil:
		p.key.broker = int32(at.int())
	case request != nil:
		p.key.broker = r.route(request, args)
	default:
		p.key.broker = r.live()[0]
	}
	p.conn = r.conns[p.key]
	if p.conn == nil {
		c, err := dial(r.addr(p.key.broker))
		if err != nil {
			p.outcome = refused
			return p
		}
		p.conn, r.conns[p.key] = c, c
		if user, named := r.logins[p.key.name]; len(r.shape.Users) > 0 && user != "none" {
			if !named {
				user = Admin
			}
			check(c.login(user, r.patience))
		}
	}
	p.conn.waiting = append(p.conn.waiting, p)
	return p
}

func (r *run) send(step string, request kmsg.Request, args *value) *pending {
	p := r.open(step, request, args)
	if p.conn == nil {
		return p
	}
	clientID := new(args.option("client", p.key.name))
	if client := args.field("client"); client != nil && client.kind == null {
		clientID = nil
	}
	frame, id := p.conn.encode(request, clientID)
	p.id = id
	if trail := args.field("trail"); trail != nil {
		frame = append(frame, bytesOf(trail)...)
	}
	frame = framed(frame[:max(0, len(frame)-int(scalar(args.option("cut", "0")).int()))])
	if produce, ok := request.(*kmsg.ProduceRequest); ok && produce.Acks == 0 {
		// A second request's reply, coming first, proves that this one has none.
		probe, _ := p.conn.encode(kmsg.NewPtrApiVersionsRequest(), clientID)
		frame = append(frame, framed(probe)...)
	}
	switch {
	case args.field("async") == nil || len(p.conn.waiting) > 1 || r.down[p.key.broker] != "":
		p.conn.write(frame)
	case r.party != nil && r.target.Asynchronous():
		// A party cannot afford Kafka's long Absorb. Round trips behind the request grow with the load, as its own way does.
		p.conn.write(frame)
		for range 2 {
			time.Sleep(10 * time.Millisecond)
			r.metadata(p.key.broker, []string{})
		}
	default:
		r.target.Absorb(func() { p.conn.write(frame) })
	}
	return p
}

// await reads replies, in the order of their requests, until p has an outcome.
func (r *run) await(p *pending, patience time.Duration) error {
	for !p.done() {
		oldest := p.conn.waiting[0]
		frame, err := p.conn.read(patience)
		switch {
		case errors.Is(err, errClosed):
			oldest.outcome = closed
			if r.conns[p.key] == p.conn {
				delete(r.conns, p.key)
			}
			p.conn.close()
		case err != nil:
			return err
		case oldest.id == 0 || len(frame) >= 4 && int32(binary.BigEndian.Uint32(frame)) == oldest.id:
			oldest.frame = frame
		case len(frame) >= 4 && int32(binary.BigEndian.Uint32(frame)) == oldest.id+1:
			oldest.outcome = noReply
		default:
			oldest.outcome = "a reply to another request"
		}
		p.conn.waiting = p.conn.waiting[1:]
	}
	return nil
}

// receive returns the normalised reply, or the outcome as an object's only word.
func (r *run) receive(p *pending) *value {
	if err := r.await(p, r.patience); err != nil {
		fail("%s: no reply: %w", p.step, err)
	}
	switch {
	case p.outcome != "":
		return &value{kind: object, items: []*value{{text: p.outcome}}}
	case p.request == nil:
		return &value{kind: object, items: []*value{scalar(string(p.frame)).named("Bytes")}}
	}
	reply := r.replyTree(p.request, p.frame)
	r.normalise(reply, p.request, p.args)
	return reply
}

// conclude saves what the step asked for, writes it down and waits for its effects.
func (r *run) conclude(p *pending, reply *value) {
	var unsaved string
	if save := p.args.field("save"); save != nil {
		for _, item := range save.items {
			if found := reply.find(item.text); len(found) > 0 {
				r.vars[item.key] = found[0].named("")
			} else {
				unsaved = item.text
			}
		}
	}
	if learn := p.args.field("learn"); learn != nil && reply.option("ErrorCode", "") == "0" {
		for _, item := range learn.items {
			if found := reply.find(item.text); len(found) > 0 {
				r.vars[item.key] = found[0].named("")
			}
		}
	}
	checkPaths(p.request, p.args)
	outcome := trimmed(reply, p.args).inner()
	if outcome == "" {
		outcome = "ok"
	}
	r.transcript = append(r.transcript,
		Exchange{Step: p.step, Outcome: outcome, where: r.where, Differs: p.args.option("differs", "")})
	if unsaved != "" {
		fail("the reply has no %s to save: %s", unsaved, outcome)
	}
	if p.request != nil && p.args.option("settle", "true") == "true" {
		r.settleAfter(p.request, reply)
	}
}

// collect ends an async step, or for "pending" notes whether it has ended.
func (r *run) collect(verb, name string, args *value) {
	p := r.parked[name]
	if p == nil {
		fail("no request is waiting as %q", name)
	}
	if verb == "collect" {
		delete(r.parked, name)
		p.args.items = append(slices.Clone(args.items[1:]), p.args.items...)
		r.conclude(p, r.receive(p))
		return
	}
	patience := 20 * time.Millisecond
	if r.target.Asynchronous() {
		patience = 500 * time.Millisecond
	}
	outcome := "answered"
	if err := r.await(p, patience); errors.Is(err, os.ErrDeadlineExceeded) {
		outcome = noReplyYet
	}
	r.transcript = append(r.transcript,
		Exchange{Step: "pending " + name, Outcome: outcome, where: r.where, Differs: args.option("differs", "")})
}

// hangUp closes the connections of that name, and lets the brokers notice.
func (r *run) hangUp(name string) {
	for key, c := range r.conns {
		if key.name == name {
			_ = c.socket.CloseWrite()
			_ = c.socket.SetReadDeadline(time.Now().Add(2 * time.Second))
			_, _ = io.Copy(io.Discard, c.reader)
			c.close()
			delete(r.conns, key)
		}
	}
}

// forget makes later steps reconnect to a broker that went down.
func (r *run) forget(action Action, broker int32) {
	for key, c := range r.conns {
		if key.broker == broker && (action == Kill || action == Stop) {
			if len(c.waiting) == 0 {
				c.close()
			}
			delete(r.conns, key)
		}
	}
}

// satisfies reports whether a reply ends a step's "until" and "while".
func satisfies(reply, args *value) bool {
	if until := args.field("until"); until != nil {
		for _, want := range until.items {
			found := reply.find(want.key)
			if len(found) == 0 || slices.ContainsFunc(found, func(got *value) bool { return !matches(got, want) }) {
				return false
			}
		}
	}
	if while := args.field("while"); while != nil {
		for _, want := range while.items {
			if slices.ContainsFunc(reply.find(want.key), func(got *value) bool { return matches(got, want) }) {
				return false
			}
		}
	}
	return true
}

// matches compares a piece of a reply with a scenario's value. A scalar also matches a list that holds it.
func matches(got, want *value) bool {
	if got.isScalar() {
		return slices.ContainsFunc(want.elements(), func(w *value) bool {
			return w.isScalar() && (got.text == w.text || got.shown == w.text && w.text != "")
		})
	}
	return got.kind == want.kind && slices.EqualFunc(got.items, want.items, matches)
}
