package httpapi_test

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"runtime"
	"strings"
	"testing"

	"github.com/kafsim/kafsim/broker/httpapi"
)

func TestABodyOfTooManyItemsIsRefusedBeforeItIsDecoded(t *testing.T) {
	a := newAPI(t, httpapi.Options{})
	headers := `{"value":"","headers":{` + strings.Repeat(`"":0,`, 999) + `"":0}}`
	for request, want := range map[string]string{
		`POST /v1/topics/orders/records {"records":[` + strings.Repeat(`{"key":0},`, 1_000_000) + `{"key":0}]}`:        "at most 1000000 items",
		`POST /v1/topics/orders/records {"records":[` + strings.Repeat(headers+",", 1500) + headers + `]}`:             "a body of this size",
		`POST /v1/topics/orders/partitions/0/reassign {"replicas":[` + strings.Repeat(`1,`, 1_000_000) + `1]}`:         "at most 1000000 items",
		`POST /v1/topics {"name":"\"[","configs":{` + strings.Repeat(`"a":"",`, 1_000_000) + `"a":""},"partitions":1}`: "at most 1000000 items",
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		a.expect(request, http.StatusBadRequest, want)
		runtime.ReadMemStats(&after)
		if got := int(after.TotalAlloc - before.TotalAlloc); got > 6*len(request) {
			t.Errorf("%.60s: %d bytes allocated %d", request, len(request), got)
		}
	}
	a.expect(`POST /v1/topics/orders/records {"records":[{"value":"`+strings.Repeat(",", 1_000_001)+`"}]}`, http.StatusOK, "offset")
}

func TestRequestsThatWaitLeaveTheirRouteToOthers(t *testing.T) {
	a := newAPI(t, httpapi.Options{})
	server := httptest.NewServer(a.handler)
	defer server.Close()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	const waiting = 10
	pages := make(chan string, 3*waiting)
	for range waiting {
		for _, route := range [][3]string{
			{"GET", "/v1/topics/orders/records?wait=1h"}, {"GET", "/v1/events"}, {"POST", "/v1/groups/g/wait", `{"timeout":"1h"}`},
		} {
			req, err := http.NewRequestWithContext(ctx, route[0], server.URL+route[1], strings.NewReader(route[2]))
			must(t, err)
			go func() {
				if resp, err := server.Client().Do(req); err == nil {
					defer resp.Body.Close()
					page, _ := io.ReadAll(resp.Body)
					pages <- string(page)
				}
			}()
		}
	}
	for range 100 {
		a.expect("GET /v1/topics/orders/records", http.StatusOK, `"records":[]`)
		a.expect("GET /v1/events?follow=false", http.StatusOK, "topic-created")
		a.expect(`POST /v1/groups/g/wait {"timeout":"1ms"}`, http.StatusConflict, "")
	}
	a.expect(`POST /v1/topics/orders/records {"records":[{"value":"first"},{"value":"second"}]}`, http.StatusOK, "")
	for range waiting {
		if page := <-pages; !strings.Contains(page, "first") || !strings.Contains(page, "second") {
			t.Errorf("a reader that waited got %s", page)
		}
	}
}
