package engine

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"
)

// Action is something done to a broker.
type Action string

// The actions. Wipe is "start" with an empty disk.
const (
	Kill   Action = "kill"
	Stop   Action = "stop"
	Start  Action = "start"
	Wipe   Action = "start-empty"
	Freeze Action = "freeze"
	Thaw   Action = "thaw"
)

var actions = []Action{Kill, Stop, Start, Wipe, Freeze, Thaw}

// Target is a running cluster.
type Target interface {
	// Addrs returns each broker's address, in id order from 1.
	Addrs() []string
	Act(action Action, broker int32) error
	// Pass lets time go by.
	Pass(d time.Duration) error
	// Asynchronous reports whether effects may lag behind their replies, as on Kafka.
	Asynchronous() bool
	// Absorb calls send, which writes one request, and returns once the cluster has taken it in.
	Absorb(send func())
}

// run is the state of one scenario on one target.
type run struct {
	*cluster
	// prefix stands for "~". It keeps runs on a shared cluster apart.
	prefix string
	names  *names
	vars   map[string]*value
	macros map[string]*statement
	loops  []string // "variable=value" for each loop around the step
	depth  int
	conns  map[connKey]*conn
	logins map[string]string
	parked map[string]*pending

	where      string
	transcript Transcript
}

// runPrefix matches the prefix of any run.
var runPrefix = regexp.MustCompile(`^zq[a-z2-7]{6}-`)

// Run plays a scenario on a target that Prepare has seen. After an error it
// returns the transcript so far.
func Run(s *Scenario, target Target) (Transcript, error) {
	r := newRun(s, target)
	defer r.disconnect()
	err := r.playAll(s)
	if target.Asynchronous() && !s.Fresh {
		if cleanErr := attempt(func() { r.restore(r.prefix) }); cleanErr != nil && err == nil {
			err = fmt.Errorf("clean up after %s: %w", s.Name, cleanErr)
		}
	}
	return r.transcript, err
}

func newRun(s *Scenario, target Target) *run {
	prefix := "zq" + strings.ToLower(rand.Text()[:6]) + "-"
	r := &run{
		cluster: newCluster(s.Shape, target), prefix: prefix, names: newNames(prefix),
		vars: map[string]*value{}, macros: map[string]*statement{},
		conns: map[connKey]*conn{}, logins: map[string]string{}, parked: map[string]*pending{},
	}
	r.patience = cmp.Or(s.Patience, r.patience)
	return r
}

func (r *run) playAll(s *Scenario) error {
	err := attempt(func() { r.block(s.steps) })
	for _, c := range r.conns {
		c.close()
	}
	if err != nil {
		return fmt.Errorf("%s: %w", r.where, err)
	}
	return nil
}

func (r *run) block(statements []*statement) {
	for _, s := range statements {
		r.where = s.where
		switch {
		case s.verb == "define":
			r.macros[r.arg(s.args, 0).text] = s
		case s.verb == "for":
			r.loop(s)
		case s.verb == "if":
			if r.holds(r.eval(s.args)) {
				r.block(s.body)
			}
		case r.macros[s.verb] != nil:
			r.expand(r.macros[s.verb], r.eval(s.args))
		case unicode.IsUpper(rune(s.verb[0])):
			r.request(s)
		default:
			r.command(s, r.eval(s.args))
		}
	}
}

func (r *run) command(s *statement, args *value) {
	switch s.verb {
	case "let":
		for _, item := range args.items {
			r.vars[item.key] = item.named("")
		}
	case "topic":
		r.createTopic(r.arg(args, 0).text, args)
	case "raw":
		r.raw(s, args)
	case "collect", "pending":
		r.collect(s.verb, r.arg(args, 0).text, args)
	case "login":
		r.logins[r.arg(args, 0).text] = r.arg(args, 1).text
	case "close":
		for _, name := range args.items {
			r.hangUp(name.text)
		}
	case "wait":
		d, err := time.ParseDuration(r.arg(args, 0).text)
		check(err)
		check(r.target.Pass(d))
		r.names.resetNow()
	case "replicated":
		var names []string
		for _, name := range args.items {
			names = append(names, name.text)
		}
		r.awaitReplicas(names)
	case "coordinators":
		r.awaitCoordinators(args.option("preferred", "false") == "true")
	case "fenced":
		r.awaitListed(int32(r.arg(args, 0).int()), false)
	default:
		if !slices.Contains(actions, Action(s.verb)) {
			fail("unknown statement %q", s.verb)
		}
		broker := int32(r.arg(args, 0).int())
		r.act(Action(s.verb), broker)
		r.forget(Action(s.verb), broker)
	}
}

func (r *run) arg(args *value, i int) *value {
	items := args.positional()
	if i >= len(items) {
		fail("argument %d is missing", i+1)
	}
	return items[i]
}

func (r *run) loop(s *statement) {
	if len(s.args.items) != 3 || s.args.items[1].text != "in" {
		fail("want: for NAME in LIST")
	}
	name := s.args.items[0].text
	for _, item := range sequence(r.eval(s.args.items[2])) {
		r.vars[name] = item
		r.loops = append(r.loops, name+"="+r.names.stable(item))
		r.block(s.body)
		r.loops = r.loops[:len(r.loops)-1]
	}
}

// sequence returns the items of a list, or the numbers of "3..7".
func sequence(v *value) []*value {
	from, to, ok := strings.Cut(v.text, "..")
	if !ok {
		return v.elements()
	}
	var items []*value
	for n := scalar(from).int(); n <= scalar(to).int(); n++ {
		items = append(items, number(n))
	}
	return items
}

func (r *run) holds(condition *value) bool {
	a, operator, b := r.arg(condition, 0), r.arg(condition, 1).text, r.arg(condition, 2)
	switch operator {
	case "is":
		return a.text == b.text
	case "not":
		return a.text != b.text
	case "from":
		return a.int() >= b.int()
	case "below":
		return a.int() < b.int()
	}
	fail("unknown comparison %q: want is, not, from or below", operator)
	return false
}

const deepestMacro = 16

// expand runs a macro. Its parameters are local; what it saves is not.
func (r *run) expand(macro *statement, args *value) {
	r.depth++
	if r.depth > deepestMacro {
		fail("macros nest more than %d deep", deepestMacro)
	}
	outer := maps.Clone(r.vars)
	parameters := macro.args.items[1:]
	for i, parameter := range parameters {
		r.vars[parameter.text] = r.arg(args, i)
	}
	r.block(macro.body)
	for _, parameter := range parameters {
		r.vars[parameter.text] = outer[parameter.text]
	}
	r.depth--
}

var variable = regexp.MustCompile(`\$[A-Za-z]\w*`)

// eval returns v with variables, "~" and calls replaced.
func (r *run) eval(v *value) *value {
	out := &value{kind: v.kind, key: r.interpolate(v.key), text: v.text}
	for _, item := range v.items {
		out.items = append(out.items, r.eval(item))
	}
	switch {
	case v.kind == call:
		return r.apply(out).named(out.key)
	case v.kind == word && strings.HasPrefix(v.text, "$") && variable.FindString(v.text) == v.text:
		return r.lookup(v.text).named(out.key)
	case v.isScalar():
		out.text = r.interpolate(v.text)
	}
	return out
}

func (r *run) interpolate(text string) string {
	text = strings.ReplaceAll(text, "~", r.prefix)
	if !strings.Contains(text, "$") {
		return text
	}
	return variable.ReplaceAllStringFunc(text, func(name string) string { return r.lookup(name).text })
}

func (r *run) lookup(name string) *value {
	v := r.vars[name[1:]]
	if v == nil {
		fail("%s is not set", name)
	}
	return v
}

func checksum(text string) string {
	sum := sha256.Sum256([]byte(text))
	return fmt.Sprintf("%x", sum[:4])
}
