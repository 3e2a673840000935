package httpapi

import (
	"context"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/kafsim/kafsim/broker/internal/inflight"
)

func TestAStalledClientIsClosedForOneThatWaits(t *testing.T) {
	t.Parallel()
	const size = 32 << 20 // more than the sockets' buffers
	for name, request := range map[string]string{
		"an unread answer":   "GET / HTTP/1.1\r\nHost: h\r\n\r\n",
		"an unfinished body": "POST / HTTP/1.1\r\nHost: h\r\nContent-Length: 99999999\r\n\r\n" + strings.Repeat("x", 2<<20),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			budget := inflight.New(1 << 20)
			server := httptest.NewServer(counted(route{handler: http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
				e := exchangeOf(req.Context())
				if _, err := e.readBody(req); err == nil && e.claim.Take(size) {
					_, _ = w.Write(make([]byte, size))
				}
			})}, budget))
			defer server.Close()
			stalled, err := net.Dial("tcp", server.Listener.Addr().String())
			if err != nil {
				t.Fatal(err)
			}
			defer stalled.Close()
			_ = stalled.SetDeadline(time.Now().Add(time.Minute))
			_, _ = io.WriteString(stalled, request)
			for budget.Used() <= 1<<20 {
				time.Sleep(time.Millisecond)
			}
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			if !budget.Claim(ctx.Done(), nil).Take(2 << 20) {
				t.Error("no room is made")
			}
			if n, err := io.Copy(io.Discard, stalled); err != nil || n >= size {
				t.Errorf("the client reads %d bytes, and then %v", n, err)
			}
		})
	}
}

func TestWithoutRoomOnlyALargeAnswerWaits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		type size struct {
			Bytes int `query:"bytes" json:"-"`
		}
		budget := inflight.New(1 << 20)
		handler := counted(control("Text", "GET /", "", func(_ context.Context, in size) (string, error) {
			return strings.Repeat("x", in.Bytes), nil
		}), budget)
		get := func(bytes string) <-chan int {
			length := make(chan int, 1)
			go func() {
				w := httptest.NewRecorder()
				handler.ServeHTTP(w, httptest.NewRequest(http.MethodGet, "/?bytes="+bytes, nil))
				length <- strings.Count(w.Body.String(), "x")
			}()
			synctest.Wait()
			return length
		}
		<-get("100000")
		hog := budget.Claim(nil, nil)
		hog.Take(2 << 20)
		large := []<-chan int{get("100000"), get("100000"), get("100000")}
		if len(get("100")) == 0 || len(large[0]) > 0 {
			t.Error("a small answer waits, or a large one does not")
		}
		hog.Release()
		for _, length := range large {
			if got := <-length; got != 100_000 {
				t.Errorf("an answer that waited has %d bytes", got)
			}
		}
	})
}
