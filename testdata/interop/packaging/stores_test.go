package packaging

import (
	"crypto/tls"
	"crypto/x509"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"
)

// makeStores has openssl and keytool write a CA, and a broker's and a client's keys, in each format.
// Every password holds "hunter2", so that a test can look for it in a log.
func makeStores(t *testing.T) (dir string) {
	dir = t.TempDir()
	run(t, "sh", "-ec", `cd "$0"
		echo store-hunter2 > store-password; echo key-hunter2 > key-password
		new='openssl req -x509 -nodes -days 2 -newkey ec -pkeyopt ec_paramgen_curve:P-256'
		$new -subj /CN=ca -keyout ca.key -out ca.pem
		$new -subj /CN=stranger -keyout stranger.key -out stranger.pem
		for name in broker client; do
			$new -subj /CN=$name -keyout $name.key -out $name.pem -CA ca.pem -CAkey ca.key -addext basicConstraints=CA:false \
				-addext subjectAltName=DNS:localhost,DNS:kafka,IP:127.0.0.1
		done
		openssl pkcs8 -topk8 -v2 aes256 -in broker.key -passout file:key-password | cat - broker.pem > broker-encrypted.pem
		openssl pkcs12 -export -name broker -in broker.pem -inkey broker.key -certfile ca.pem -passout file:store-password -out openssl.p12
		keytool='keytool -J-XX:TieredStopAtLevel=1 -noprompt'
		copy="$keytool -importkeystore -srckeystore openssl.p12 -srcstorepass store-hunter2 -srcalias broker -deststorepass store-hunter2"
		$copy -destkeystore broker.jks -deststoretype JKS -destkeypass key-hunter2
		$keytool -importcert -alias ca -file ca.pem -keystore trust.jks -storetype JKS -storepass store-hunter2
		$keytool -importcert -alias ca -file ca.pem -keystore trust.p12 -storetype PKCS12 -storepass store-hunter2
		cp trust.p12 broker.p12; $copy -destkeystore broker.p12`, dir)
	return dir
}

// credentials are what a client shows.
type credentials struct {
	// TLS is anonymous, mutual or stranger, which has a certificate of another CA.
	TLS string `yaml:"tls"`
	// Login is a mechanism and a user, whose password is its name and "-hunter2".
	Login string `yaml:"login"`
}

// tlsConfig returns nil for plaintext.
func (c credentials) tlsConfig(t *testing.T, stores string) *tls.Config {
	if c.TLS == "" {
		return nil
	}
	ca, err := os.ReadFile(filepath.Join(stores, "ca.pem"))
	must(t, err)
	config := &tls.Config{RootCAs: x509.NewCertPool()}
	config.RootCAs.AppendCertsFromPEM(ca)
	if name := map[string]string{"mutual": "client", "stranger": "stranger"}[c.TLS]; name != "" {
		pair, err := tls.LoadX509KeyPair(filepath.Join(stores, name+".pem"), filepath.Join(stores, name+".key"))
		must(t, err)
		config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return &pair, nil }
	}
	return config
}

func (c credentials) sasl() kgo.Opt {
	switch mechanism, user, _ := strings.Cut(c.Login, " "); mechanism {
	case "PLAIN":
		return kgo.SASL(plain.Auth{User: user, Pass: user + "-hunter2"}.AsMechanism())
	case "SCRAM-SHA-512":
		return kgo.SASL(scram.Auth{User: user, Pass: user + "-hunter2"}.AsSha512Mechanism())
	}
	return kgo.SASL()
}
