package oauth

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"sync"
	"time"

	"github.com/go-jose/go-jose/v4"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	maxJWKSBytes = 1 << 20
	minRefresh   = 100 * time.Millisecond
	fetchTimeout = 20 * time.Second
	// As in RefreshingHttpsJwks, an unknown key id causes one fetch a minute, and only so many ids are remembered.
	missInterval = time.Minute
	maxMisses    = 16
	maxKeyID     = 1000
)

// key is a key of a JWKS with its "kty".
type key struct {
	jose.JSONWebKey
	kind string
}

// keySource is a JWKS as it is now.
type keySource interface {
	keys() []key
	// missed reports a token whose key was not there.
	missed(id string)
}

// readJWKS passes over keys of a kind that it does not know, as RFC 7517 asks.
func readJWKS(r io.Reader) ([]key, error) {
	var set struct{ Keys []json.RawMessage }
	text, err := io.ReadAll(transform.NewReader(io.LimitReader(r, maxJWKSBytes+1), unicode.BOMOverride(transform.Nop)))
	if err != nil {
		return nil, err
	}
	if len(text) > maxJWKSBytes || json.Unmarshal(text, &set) != nil || set.Keys == nil {
		return nil, fmt.Errorf(`it is not a JWKS, which is JSON with a list of "keys", of at most %d MiB`, maxJWKSBytes>>20)
	}
	var keys []key
	for _, raw := range set.Keys {
		var k jose.JSONWebKey
		var named struct{ Kty string }
		if cmp.Or(k.UnmarshalJSON(raw), json.Unmarshal(raw, &named)) != nil {
			continue
		}
		if named.Kty != "oct" {
			k = k.Public()
		}
		keys = append(keys, key{k, named.Kty})
	}
	if len(keys) == 0 && len(set.Keys) > 0 {
		return nil, errors.New("none of its keys can be read")
	}
	return keys, nil
}

// fileKeys reads its file again when that has changed, as JwksFileVerificationKeyResolver does.
type fileKeys struct {
	path string
	warn func(error)

	mu       sync.Mutex
	modified time.Time
	current  []key
}

func (f *fileKeys) load() error {
	file, err := os.Open(f.path)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil || info.ModTime().Equal(f.modified) {
		return err
	}
	keys, err := readJWKS(file)
	if err != nil {
		return fmt.Errorf("%s: %w", f.path, err)
	}
	f.current, f.modified = keys, info.ModTime()
	return nil
}

func (f *fileKeys) keys() []key {
	f.mu.Lock()
	defer f.mu.Unlock()
	if err := f.load(); err != nil {
		f.warn(err)
	}
	return f.current
}

func (*fileKeys) missed(string) {}

// remoteKeys fetches its URL in the background. No login waits for that: as in Kafka,
// the first with a new key fails, and causes the fetch that lets later ones in.
type remoteKeys struct {
	url  string
	warn func(error)
	wake chan struct{} // holds one

	mu      sync.Mutex
	current []key
	misses  map[string]time.Time
}

func (r *remoteKeys) fetch(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, r.url, nil)
	if err != nil {
		return err
	}
	req.Close = true // so that no goroutine outlives the cluster
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return fmt.Errorf("%s answers with status %d", req.URL.Redacted(), resp.StatusCode)
	}
	keys, err := readJWKS(resp.Body)
	if err != nil {
		return fmt.Errorf("%s: %w", req.URL.Redacted(), err)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.current = keys
	return nil
}

// refresh fetches the keys at each interval and each miss, until ctx ends. After a failure the old keys stay.
func (r *remoteKeys) refresh(ctx context.Context, interval time.Duration) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-r.wake:
		case <-time.After(interval):
		}
		if err := r.fetch(ctx); err != nil && ctx.Err() == nil {
			r.warn(err)
		}
	}
}

func (r *remoteKeys) keys() []key {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.current
}

func (r *remoteKeys) missed(id string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(id) > maxKeyID || time.Since(r.misses[id]) < missInterval {
		return
	}
	if len(r.misses) == maxMisses {
		clear(r.misses)
	}
	r.misses[id] = time.Now()
	select {
	case r.wake <- struct{}{}:
	default:
	}
}
