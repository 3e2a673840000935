package httpapi

import (
	"io"
	"net/http"
	"reflect"
	"time"

	"github.com/kafsim/kafsim/broker"
)

const binaryType = "application/octet-stream"

// snapshotStall is how long a transfer may make no progress. It holds a whole state in memory meanwhile.
const snapshotStall = time.Minute

// A snapshot is streamed, so these routes count no bytes. They keep their turn
// throughout instead, which bounds the transfers in progress.
func snapshotRoutes(c *broker.Cluster) []route {
	save := stream("SaveSnapshot", "GET /v1/snapshot", "The cluster's state, as a snapshot file", binaryType, func(w http.ResponseWriter, req *http.Request, _ none) error {
		w.Header().Set("Content-Disposition", `attachment; filename="snapshot.kafsim"`)
		t := newTransfer(req)
		defer t.end()
		_ = c.SaveSnapshot(t) // it fails only when the client has gone
		return nil
	})
	load := route{
		method: http.MethodPut, path: save.path, name: "LoadSnapshot", summary: "Replace the cluster's state with the snapshot file in the body",
		in: reflect.TypeFor[none](), out: reflect.TypeFor[broker.Status](), contentType: jsonType, bodyType: binaryType,
	}
	load.handler = http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		err := bindParameters(req, &none{})
		if err == nil {
			err = exchangeOf(req.Context()).awaitTurn()
		}
		t := newTransfer(req)
		defer t.end()
		if err == nil {
			err = c.LoadSnapshot(t)
		}
		if err != nil {
			_, _ = io.Copy(io.Discard, t) // many clients read no answer until they have sent everything
			fail(w, err)
			return
		}
		writeJSON(w, http.StatusOK, c.Status())
	})
	return []route{save, load}
}

// transfer reads a request's body and writes its answer, and fails once either stalls.
type transfer struct {
	body   io.Reader
	answer io.Writer
	conn   *http.ResponseController
}

func newTransfer(req *http.Request) transfer {
	w := exchangeOf(req.Context()).ResponseWriter
	return transfer{req.Body, w, http.NewResponseController(w)}
}

// The deadlines fail only for a ResponseWriter that has no connection.

func (t transfer) Read(p []byte) (int, error) {
	_ = t.conn.SetReadDeadline(time.Now().Add(snapshotStall))
	return t.body.Read(p)
}

func (t transfer) Write(p []byte) (int, error) {
	_ = t.conn.SetWriteDeadline(time.Now().Add(snapshotStall))
	return t.answer.Write(p)
}

// end leaves the connection fit for another request.
func (t transfer) end() { _ = t.conn.SetWriteDeadline(time.Time{}) }
