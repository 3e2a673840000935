package httpapi

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/kafsim/kafsim/broker/internal/inflight"
)

// This file counts what a request takes while it is in progress, whatever its route.

const (
	// maxInProgress caps all requests and answers in progress together.
	maxInProgress = 256 << 20
	// maxBodyBytes bounds a request's body.
	maxBodyBytes = 128 << 20
	// bodyCopies is a body as it is read, in the decoder, decoded and stored.
	bodyCopies = 5
	// answerCopies is an answer's text, the room in its buffer, and the value that it was made from.
	answerCopies = 3
	// A body has at most maxItems items in one list or object. In all it may have one more for each bytesPerItem.
	maxItems     = 1_000_000
	bytesPerItem = 20
	// itemBytes is a decoded item, such as a record or a header.
	itemBytes = 200
	// maxBuilding is how many answers of one route are built at a time. Their size is known only afterwards.
	maxBuilding = 2
	// writePiece is how much of an answer is written between two reports of progress.
	writePiece = 256 << 10
)

// routeMemory is what the requests of one route share.
type routeMemory struct {
	turns chan struct{}
	large atomic.Bool // whether it has had a large answer that could not have been built again
}

// exchange is a ResponseWriter that counts the memory of one request and its answer.
type exchange struct {
	http.ResponseWriter
	ctx   context.Context
	claim *inflight.Claim
	*routeMemory
	hasTurn    bool
	repeatable bool
	longest    int // of the writes so far

	mu    sync.Mutex
	ended bool
}

type exchangeKey struct{}

func exchangeOf(ctx context.Context) *exchange { return ctx.Value(exchangeKey{}).(*exchange) }

// counted gives each request of a route an exchange.
func counted(r route, budget *inflight.Budget) http.Handler {
	memory := &routeMemory{turns: make(chan struct{}, maxBuilding)}
	return http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		e := &exchange{ResponseWriter: w, ctx: req.Context(), routeMemory: memory}
		e.claim = budget.Claim(e.ctx.Done(), e.drop)
		defer e.end()
		r.handler.ServeHTTP(e, req.WithContext(context.WithValue(e.ctx, exchangeKey{}, e)))
	})
}

// Unwrap lets an http.ResponseController reach the connection.
func (e *exchange) Unwrap() http.ResponseWriter { return e.ResponseWriter }

// drop makes the read or write that is stalled fail.
func (e *exchange) drop() {
	e.mu.Lock()
	defer e.mu.Unlock()
	if !e.ended { // or the connection may have gone on to another request
		conn := http.NewResponseController(e.ResponseWriter)
		_ = conn.SetReadDeadline(time.Unix(1, 0))
		_ = conn.SetWriteDeadline(time.Unix(1, 0))
	}
}

func (e *exchange) end() {
	e.mu.Lock()
	e.ended = true
	e.mu.Unlock()
	e.endTurn()
	e.claim.Release()
}

// awaitTurn waits until the answer may be built. The turn lasts until the first Write.
func (e *exchange) awaitTurn() error {
	for {
		select {
		case e.turns <- struct{}{}:
			e.hasTurn = true
		case <-e.ctx.Done():
			return e.ctx.Err()
		}
		if e.claim.MayGrow() || !e.large.Load() {
			return nil
		}
		e.endTurn() // the request that has the memory may be waiting for it
		if !e.claim.Wait() {
			return e.ctx.Err()
		}
	}
}

// hasRoomFor reports whether an answer that can be built again may be sent now. A small one always may.
func (e *exchange) hasRoomFor(answer any) bool {
	e.repeatable = true
	if e.claim.MayGrow() {
		return true
	}
	text, _ := json.Marshal(answer)
	return answerCopies*len(text) <= inflight.Free
}

// awaitRoom gives up the turn until there is room.
func (e *exchange) awaitRoom() error {
	e.endTurn()
	if !e.claim.Wait() {
		return e.ctx.Err()
	}
	return e.awaitTurn()
}

// endTurn must precede any wait for the cluster.
func (e *exchange) endTurn() {
	if e.hasTurn {
		e.hasTurn = false
		<-e.turns
	}
}

// expect ends the turn, since the size of the answer is now known.
func (e *exchange) expect(size int) {
	if size > e.longest {
		e.claim.Add(answerCopies * int64(size-e.longest))
		e.longest = size
	}
	if answerCopies*size > inflight.Free && !e.repeatable {
		e.large.Store(true)
	}
	e.endTurn()
}

func (e *exchange) Write(text []byte) (written int, _ error) {
	e.expect(len(text))
	for piece := range slices.Chunk(text, writePiece) {
		e.claim.Stall()
		n, err := e.ResponseWriter.Write(piece)
		written += n
		if err != nil {
			return written, err
		}
	}
	return written, nil
}

// readBody returns a body once there is room to decode it.
func (e *exchange) readBody(r *http.Request) ([]byte, error) {
	body, err := io.ReadAll(countedReader{e, http.MaxBytesReader(e.ResponseWriter, r.Body, maxBodyBytes)})
	if err != nil {
		return nil, err
	}
	items, longest := countItems(body)
	if most := maxItems + len(body)/bytesPerItem; longest > maxItems {
		return nil, fmt.Errorf("a list or object holds at most %d items, such as records, and the body has one of %d", maxItems, longest)
	} else if items > most {
		return nil, fmt.Errorf("a body of this size holds at most %d items, such as records and headers, and this one has %d", most, items)
	}
	if !e.claim.Take(int64((bodyCopies-1)*len(body) + items*itemBytes)) {
		return nil, e.ctx.Err()
	}
	return body, nil
}

// countedReader takes memory for bytes as they arrive.
type countedReader struct {
	*exchange
	body io.Reader
}

func (r countedReader) Read(p []byte) (int, error) {
	r.claim.Stall()
	n, err := r.body.Read(p)
	if !r.claim.Take(int64(n)) {
		return n, r.ctx.Err()
	}
	return n, err
}

// countItems counts what decoding JSON would allocate for: each item of a list, and each
// member of an object past those that a struct has. longest is the most in one list or object.
func countItems(text []byte) (items, longest int) {
	const structFields, maxDepth = 8, 10_000 // encoding/json refuses deeper text
	type container struct{ count, free int }
	open, inString := []container{{}}, false
	for i := 0; i < len(text) && len(open) <= maxDepth+1; i++ {
		switch c := text[i]; {
		case c == '"':
			inString = !inString
		case inString && c == '\\':
			i++
		case inString:
		case c == ',':
			open[len(open)-1].count++
		case c == '[':
			open = append(open, container{1, 0})
		case c == '{':
			open = append(open, container{1, structFields})
		case (c == ']' || c == '}') && len(open) > 1:
			last := open[len(open)-1]
			items, longest = items+max(last.count-last.free, 0), max(longest, last.count)
			open = open[:len(open)-1]
		}
	}
	return items, longest
}
