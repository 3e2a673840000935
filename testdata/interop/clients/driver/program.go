package driver

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"sync"

	"github.com/kafsim/kafsim/testdata/interop/clients/goclients"
	"github.com/kafsim/kafsim/testdata/interop/clients/job"
)

// A program runs jobs.
type program interface {
	// start begins a job, whose events go to emit, and returns the function that commands it.
	start(spec job.Spec, emit func(job.Event)) (func(job.Command), error)
	// logTail returns the end of the clients' log.
	logTail() string
}

// inProcess runs a Go client's jobs as goroutines.
type inProcess func(context.Context, *goclients.Job) error

func (run inProcess) logTail() string { return "" }

func (run inProcess) start(spec job.Spec, emit func(job.Event)) (func(job.Command), error) {
	ctx, stop := context.WithCancel(context.Background())
	sends := make(chan []job.Record)
	j := &goclients.Job{Spec: spec, Sends: sends, Emit: emit}
	go func() {
		defer stop()
		done := job.Event{Type: job.Done}
		if err := run(ctx, j); err != nil {
			done.Error = err.Error()
		}
		done.Values = j.Result
		emit(done)
	}()
	return func(command job.Command) {
		if command.Op == job.Stop {
			stop()
			return
		}
		select {
		case sends <- command.Records:
		case <-ctx.Done():
		}
	}, nil
}

// installed is a program that needs a part of install.sh first.
type installed struct {
	part string
	program
}

func (i installed) start(spec job.Spec, emit func(job.Event)) (func(job.Command), error) {
	if err := Install(i.part); err != nil {
		return nil, err
	}
	return i.program.start(spec, emit)
}

// process is a program in another language, started when its first job is.
type process struct {
	command func() (*exec.Cmd, error)

	once    sync.Once
	writing sync.Mutex
	stdin   io.WriteCloser
	exited  chan struct{}

	mu     sync.Mutex
	err    error // why no job can start
	lastID int
	jobs   map[int]func(job.Event)
	log    []byte
}

var running sync.Map // keys are *process

// Shutdown ends the programs and waits for them.
func Shutdown() {
	for key := range running.Range {
		key.(*process).close()
	}
}

func (p *process) close() {
	if _, ok := running.LoadAndDelete(p); ok {
		_ = p.stdin.Close()
		<-p.exited
	}
}

func (p *process) start(spec job.Spec, emit func(job.Event)) (func(job.Command), error) {
	p.once.Do(func() {
		if err := p.launch(); err != nil {
			p.err = err
		}
	})
	p.mu.Lock()
	if p.err != nil {
		defer p.mu.Unlock()
		return nil, p.err
	}
	p.lastID++
	id := p.lastID
	p.jobs[id] = emit
	p.mu.Unlock()

	send := func(command job.Command) {
		command.Job = id
		p.writing.Lock()
		defer p.writing.Unlock()
		_ = json.NewEncoder(p.stdin).Encode(command) // if the program died, read says so
	}
	send(job.Command{Op: job.Start, Spec: &spec})
	return send, nil
}

func (p *process) launch() error {
	cmd, err := p.command()
	if err != nil {
		return err
	}
	p.stdin, err = cmd.StdinPipe()
	if err != nil {
		return err
	}
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	cmd.Stderr = p
	if err := cmd.Start(); err != nil {
		return err
	}
	p.jobs, p.exited = map[int]func(job.Event){}, make(chan struct{})
	running.Store(p, nil)
	go func() {
		defer close(p.exited)
		readErr := p.read(stdout)
		_ = cmd.Process.Kill()
		p.fail(fmt.Errorf("the program ended: %w; %w", readErr, cmd.Wait()))
	}()
	return nil
}

func (p *process) read(stdout io.Reader) error {
	lines := bufio.NewReader(stdout)
	for {
		line, err := lines.ReadBytes('\n')
		if err != nil {
			return err
		}
		var event job.Event
		if err := json.Unmarshal(line, &event); err != nil {
			return fmt.Errorf("%q is not an event: %w", line, err)
		}
		p.mu.Lock()
		emit := p.jobs[event.Job]
		if event.Type == job.Done {
			delete(p.jobs, event.Job)
		}
		p.mu.Unlock()
		if emit != nil {
			emit(event)
		}
	}
}

// fail ends every job, now and to come, with err.
func (p *process) fail(err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.err = err
	for _, emit := range p.jobs {
		emit(job.Event{Type: job.Done, Error: err.Error()})
	}
}

// Write keeps the end of the program's standard error.
func (p *process) Write(text []byte) (int, error) {
	const kept = 3 << 10
	p.mu.Lock()
	defer p.mu.Unlock()
	p.log = append(p.log, text...)
	p.log = p.log[max(0, len(p.log)-kept):]
	return len(text), nil
}

func (p *process) logTail() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return strings.TrimSpace(string(p.log))
}
