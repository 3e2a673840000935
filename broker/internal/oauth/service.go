package oauth

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/kafsim/kafsim/config"
)

// Service is a cluster's validators and issuer.
type Service struct {
	// Validators holds one for each listener that offers OAUTHBEARER, by the listener's name.
	Validators map[string]Validator
	// Issuer is nil without OAuth clients.
	Issuer *Issuer

	cancel     context.CancelFunc
	refreshers sync.WaitGroup
}

// Start reads the JWKS of each listener that has one. clusterID is not called before a token is issued or checked.
func Start(opts config.Options, listeners []*config.BrokerListener, clusterID func() string) (*Service, error) {
	ctx, cancel := context.WithCancel(context.Background())
	s := &Service{Validators: map[string]Validator{}, cancel: cancel}
	if len(opts.OAuthClients) > 0 {
		i := slices.IndexFunc(listeners, func(l *config.BrokerListener) bool { return l.Tokens.Own })
		if i < 0 {
			cancel()
			return nil, errors.New("there are OAuth clients, but no listener takes signed OAUTHBEARER tokens: see sasl.enabled.mechanisms")
		}
		s.Issuer = newIssuer(opts, rulesOf(listeners[i]), clusterID)
	}
	for _, l := range listeners {
		if !slices.Contains(l.Mechanisms, config.OAuthBearer) {
			continue
		}
		warn := func(err error) {
			opts.Logger.Warn(fmt.Sprintf("%s: %v; the keys stay as they were", l.Tokens.JWKS, err))
		}
		validator, err := s.newValidator(ctx, l, warn)
		if err != nil {
			s.Close()
			return nil, err
		}
		s.Validators[l.Name] = validator
	}
	return s, nil
}

// Close stops fetching keys.
func (s *Service) Close() {
	s.cancel()
	s.refreshers.Wait()
}

func setting(l *config.BrokerListener, name string) string {
	value, _ := l.Setting(config.OAuthBearer, "sasl.oauthbearer."+name)
	return strings.TrimSpace(value)
}

// duration reads a setting whose syntax config has checked. It stops at a year, so that sums do not overflow.
func duration(l *config.BrokerListener, name string, unit time.Duration) time.Duration {
	n, _ := strconv.ParseInt(setting(l, name), 10, 64)
	return time.Duration(min(max(n, 0), int64(365*24*time.Hour/unit))) * unit
}

func rulesOf(l *config.BrokerListener) claimRules {
	rules := claimRules{
		subjectClaim: setting(l, "sub.claim.name"), scopeClaim: setting(l, "scope.claim.name"),
		issuer: setting(l, "expected.issuer"), skew: duration(l, "clock.skew.seconds", time.Second),
	}
	for audience := range strings.FieldsFuncSeq(setting(l, "expected.audience"), func(r rune) bool { return r == ',' }) {
		rules.audiences = append(rules.audiences, strings.TrimSpace(audience))
	}
	return rules
}

func (s *Service) newValidator(ctx context.Context, l *config.BrokerListener, warn func(error)) (Validator, error) {
	if l.Tokens == (config.TokenRules{}) {
		return newUnsecured(l.JAAS(config.OAuthBearer))
	}
	validator := &signed{claimRules: rulesOf(l)}
	if l.Tokens.Own {
		validator.sources = append(validator.sources, s.Issuer)
	}
	if l.Tokens.JWKS != "" {
		source, err := s.openJWKS(ctx, l, warn)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", l.Tokens.JWKS, err)
		}
		validator.sources = append(validator.sources, source)
	}
	return validator, nil
}

func (s *Service) openJWKS(ctx context.Context, l *config.BrokerListener, warn func(error)) (keySource, error) {
	location, err := url.Parse(setting(l, "jwks.endpoint.url"))
	if err != nil || !slices.Contains([]string{"file", "http", "https"}, location.Scheme) {
		return nil, errors.New("it must be a URL whose scheme is file, http or https")
	}
	if location.Scheme == "file" {
		path := cmp.Or(location.Opaque, location.Path)
		if filepath.VolumeName(strings.TrimPrefix(path, "/")) != "" { // file:/C:/keys.json
			path = strings.TrimPrefix(path, "/")
		}
		file := &fileKeys{path: path, warn: warn}
		return file, file.load()
	}
	remote := &remoteKeys{url: location.String(), warn: warn, wake: make(chan struct{}, 1), misses: map[string]time.Time{}}
	if l.Tokens.Own {
		remote.wake <- struct{}{} // it may be the cluster's own URL, which answers only once the cluster has started
	} else if err := remote.fetch(ctx); err != nil {
		return nil, err
	}
	interval := max(duration(l, "jwks.endpoint.refresh.ms", time.Millisecond), minRefresh)
	s.refreshers.Go(func() { remote.refresh(ctx, interval) })
	return remote, nil
}
