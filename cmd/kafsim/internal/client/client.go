// Package client calls the control API of a running cluster, for the commands.
package client

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/kafsim/kafsim/broker/httpapi"
)

// answerTimeout is how long a request waits for the start of its answer, beyond Client.Wait.
const answerTimeout = time.Minute

// Client sends requests to one cluster.
type Client struct {
	// Wait is how long the cluster has been asked to delay its answer, as by group wait.
	Wait time.Duration

	url, token string
}

// New returns a client of the control API at a URL. The token may be empty.
func New(rawURL, token string) (*Client, error) {
	c := &Client{url: strings.TrimRight(rawURL, "/"), token: token}
	if u, err := url.Parse(c.url); err != nil || u.Host == "" || (u.Scheme != "http" && u.Scheme != "https") {
		return nil, fmt.Errorf("%q is not a URL such as http://127.0.0.1:9080", c.url)
	}
	return c, nil
}

// Path puts a name into each %s of a route's path.
func Path(format string, names ...string) string {
	for _, name := range names {
		// Dots are escaped too, or the names . and .. would be read as directories.
		before, after, _ := strings.Cut(format, "%s")
		format = before + strings.ReplaceAll(url.PathEscape(name), ".", "%2E") + after
	}
	return format
}

// Open sends a request and returns the body of a successful answer. An io.Reader is sent
// as it is, and any other body but nil as JSON.
func (c *Client) Open(ctx context.Context, method, path string, body any) (io.ReadCloser, error) {
	var text bytes.Buffer
	payload, contentType := io.Reader(&text), "application/json"
	if file, ok := body.(io.Reader); ok {
		payload, contentType = io.NopCloser(file), "application/octet-stream"
	} else if body != nil {
		encoder := json.NewEncoder(&text)
		encoder.SetEscapeHTML(false)
		if err := encoder.Encode(body); err != nil {
			return nil, err
		}
	}
	req, err := http.NewRequestWithContext(ctx, method, c.url+path, payload)
	if err != nil {
		return nil, err
	}
	req.Header.Set("Content-Type", contentType)
	req.Header.Set("User-Agent", "kafsim") // which the registry's faults spare
	if c.token != "" {
		req.Header.Set("Authorization", "Bearer "+c.token)
	}
	// A transport of its own uses no proxy, follows no redirect and leaves no connection behind.
	resp, err := (&http.Transport{DisableKeepAlives: true, ResponseHeaderTimeout: answerTimeout + c.Wait}).RoundTrip(req)
	if err != nil {
		return nil, fmt.Errorf("no kafsim answers at %s (start one, or set --url): %w", c.url, err)
	}
	if resp.StatusCode == http.StatusOK {
		return resp.Body, nil
	}
	defer func() { _ = resp.Body.Close() }()
	var refused struct {
		httpapi.Error
		RegistryRefusal
	}
	switch err := json.NewDecoder(resp.Body).Decode(&refused); {
	case err == nil && refused.Error.Error != "":
		return nil, Refusal{refused.Error}
	case err == nil && refused.Code != 0 && !strings.HasPrefix(path, "/v1/"):
		return nil, refused.RegistryRefusal
	}
	return nil, fmt.Errorf("%s is not kafsim's control API: it answered %s", c.url, resp.Status)
}

// RegistryRefusal is a Refusal by the schema registry.
type RegistryRefusal struct {
	Code    int    `json:"error_code"`
	Message string `json:"message"`
}

func (r RegistryRefusal) Error() string { return r.Message }

// Refusal is the cluster's answer to a request that it did not carry out.
type Refusal struct{ Body httpapi.Error }

func (r Refusal) Error() string { return r.Body.Error }

// Call sends a request and decodes its answer into out.
func (c *Client) Call(ctx context.Context, method, path string, body, out any) error {
	answer, err := c.Open(ctx, method, path, body)
	if err != nil {
		return err
	}
	defer func() { _ = answer.Close() }()
	if err := json.NewDecoder(answer).Decode(out); err != nil {
		return fmt.Errorf("cannot read the answer from %s: %w", c.url, err)
	}
	return nil
}
