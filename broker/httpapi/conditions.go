package httpapi

import (
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"github.com/kafsim/kafsim/broker/httpapi/internal/view"
)

// With these headers the dashboard has an action done only as the user saw it. They are private to the page.
const (
	// deadlineHeader is a time in milliseconds. A request can wait in a socket for as long as the process is stopped.
	deadlineHeader = "Kafsim-Deadline"
	// topicIDHeader is the id that the topic in the path must have.
	topicIDHeader = "Kafsim-Topic-Id"
)

var errLate = errors.New("this request reached kafsim too late, so nothing was done")

func checkDeadline(r *http.Request) error {
	text := r.Header.Get(deadlineHeader)
	if text == "" {
		return nil
	}
	deadline, err := strconv.ParseFloat(text, 64)
	if err != nil {
		return fmt.Errorf("the %s header is a time in milliseconds, not %.40q", deadlineHeader, text)
	}
	if float64(time.Now().UnixMilli()) > deadline {
		return errLate
	}
	return nil
}

func checkTopicID(r *http.Request, views *view.Views) error {
	if id, name := r.Header.Get(topicIDHeader), r.PathValue("name"); id != "" && name != "" {
		return views.CheckTopic(name, id)
	}
	return nil
}

// conditional refuses a request whose conditions do not hold.
func conditional(next http.Handler, views *view.Views) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if err := errors.Join(checkTopicID(r, views), checkDeadline(r)); err != nil {
			fail(w, err)
			return
		}
		next.ServeHTTP(w, r)
	})
}
