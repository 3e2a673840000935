package clients

import (
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl/plain"

	"github.com/kafsim/kafsim/broker/httpapi"
	"github.com/kafsim/kafsim/config"
	"github.com/kafsim/kafsim/testdata/interop/clients/driver"
)

const bearerModule = "org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginModule required"

var bearerClients = []*driver.Client{driver.Java, driver.Librdkafka}

// oidcLogin has the settings of docs/reference/oauth.md.
func oidcLogin(client *driver.Client, url string) map[string]string {
	settings := map[string]string{"security.protocol": "SASL_PLAINTEXT", "sasl.mechanism": "OAUTHBEARER", "sasl.oauthbearer.token.endpoint.url": url}
	if client == driver.Java {
		settings["sasl.login.callback.handler.class"] = "org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginCallbackHandler"
		settings["sasl.jaas.config"] = bearerModule + ` clientId="app" clientSecret="` + password + `";`
	} else {
		settings["sasl.oauthbearer.method"], settings["sasl.oauthbearer.client.id"], settings["sasl.oauthbearer.client.secret"] = "oidc", "app", password
	}
	return settings
}

func unsecuredLogin(client *driver.Client) map[string]string {
	settings := map[string]string{"security.protocol": "SASL_PLAINTEXT", "sasl.mechanism": "OAUTHBEARER"}
	if client == driver.Java {
		settings["sasl.jaas.config"] = bearerModule + ` unsecuredLoginStringClaim_sub="app";`
	} else {
		settings["enable.sasl.oauthbearer.unsecure.jwt"], settings["sasl.oauthbearer.config"] = "true", "principal=app"
	}
	return settings
}

// bearerCluster lets only its observer and the user app do anything.
func bearerCluster(t *testing.T, opts config.Options) cluster {
	opts.ACLs, opts.Users = true, []config.User{{Name: "admin", Password: password}}
	opts.Settings["super.users"] = "User:admin;User:app"
	return newCluster(t, opts, kgo.SASL(plain.Auth{User: "admin", Pass: password}.AsMechanism()))
}

func TestOAuthOutlastsItsTokens(t *testing.T) {
	eachClient(t, bearerClients, func(t *testing.T, client *driver.Client) {
		c := bearerCluster(t, config.Options{
			OAuthClients: []config.OAuthClient{{ID: "app", Secret: password}}, OAuthTokenLifetime: 4 * time.Second, Settings: map[string]string{},
		})
		api, asked := httpapi.New(c.Cluster, httpapi.Options{Token: "not for clients"}), make(chan struct{}, 1000)
		web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			api.ServeHTTP(w, r)
			asked <- struct{}{}
		}))
		t.Cleanup(web.Close)
		spec := c.newTopic(3)
		spec.Config, spec.Idempotent = oidcLogin(client, web.URL+"/oauth/token"), true
		producer := client.Producer(t, spec)
		// By the third token the first has expired.
		for i := range 3 {
			select {
			case <-asked:
			case <-time.After(time.Minute):
				t.Fatalf("the client asked for only %d tokens", i)
			}
			producer.MustSend(numbered(3*i, 3, 3)...)
		}
		producer.Stop()
		consumer := client.Consumer(t, spec)
		awaitReceived(t, numbered(0, 9, 3), consumer.Job)
		consumer.Stop()

		spec.Config = unsecuredLogin(client)
		expectRefusal(client.Consumer(t, spec).Job, "invalid_token")
	})
}

func TestUnsecuredTokens(t *testing.T) {
	eachClient(t, bearerClients, func(t *testing.T, client *driver.Client) {
		spec := bearerCluster(t, config.Options{Settings: map[string]string{
			"sasl.enabled.mechanisms": "PLAIN,OAUTHBEARER", "listener.name.sasl_plaintext.oauthbearer.sasl.jaas.config": bearerModule + ";",
		}}).newTopic(3)
		spec.Config = unsecuredLogin(client)
		roundTrip(t, client, spec)
	})
}
