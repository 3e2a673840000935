package load

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kafsim/kafsim/config"
)

// mounted returns the first of the images' fixed paths that exists, or nothing.
func mounted(paths ...string) string {
	for _, path := range paths {
		if _, err := os.Stat(path); err == nil {
			return path
		}
	}
	return ""
}

// MountedFile returns the server.properties that was mounted for Apache's or Bitnami's image, if there is one.
func MountedFile() string {
	return mounted("/mnt/shared/config/server.properties", "/bitnami/kafka/config/server.properties", "/opt/bitnami/kafka/config/server.properties")
}

// readImageFlags takes the variables of the images that stand for one of kafsim's flags.
func (l *loader) readImageFlags() {
	supply := func(flag, value, variable string) {
		l.file.flags = slices.DeleteFunc(l.file.flags, func(v flagValue) bool { return v.name == flag })
		l.file.flags = append(l.file.flags, flagValue{flag, value, variable})
	}
	if variable, id := l.env.take("CLUSTER_ID", "KAFKA_KRAFT_CLUSTER_ID", "KAFKA_CLUSTER_ID"); id != "" {
		supply("cluster-id", strings.TrimSpace(id), variable)
	}
	if l.settings[config.AdvertisedListeners] != "" || l.flags.ForCommand {
		return
	}
	if variable, host := l.env.take("KAFKA_ADVERTISED_HOST_NAME", "KAFKA_CFG_ADVERTISED_HOST_NAME"); host != "" {
		if _, port := l.env.take("KAFKA_ADVERTISED_PORT", "KAFKA_CFG_ADVERTISED_PORT"); port != "" {
			host = net.JoinHostPort(host, port)
		}
		supply("advertise", host, variable)
		// Kubernetes gives KAFKA_PORT as tcp://HOST:PORT, which is not meant for the broker.
		if port := l.env.values["KAFKA_PORT"]; port != "" && !strings.HasPrefix(port, "tcp://") && l.settings[config.Listeners] == "" {
			l.env.read["KAFKA_PORT"] = true
			supply("port", port, "KAFKA_PORT")
		}
	}
}

// createTopics reads KAFKA_CREATE_TOPICS, whose items are NAME:PARTITIONS:REPLICAS[:CLEANUP_POLICY].
func (l *loader) createTopics() (topics []config.TopicSpec, err error) {
	variable, text := l.env.take("KAFKA_CREATE_TOPICS")
	if text == "" {
		return nil, nil
	}
	_, separator := l.env.take("KAFKA_CREATE_TOPICS_SEPARATOR")
	for _, item := range list(text, cmp.Or(separator, ",")+"\n") {
		parts := strings.SplitN(item, ":", 4)
		spec, err := ParseTopic(strings.Join(parts[:min(len(parts), 3)], ":"))
		if len(parts) == 4 {
			spec.Configs = map[string]string{"cleanup.policy": parts[3]}
			err = cmp.Or(err, config.CheckTopicSetting("cleanup.policy", parts[3]))
		}
		if err := cmp.Or(err, config.CheckTopicName(spec.Name)); err != nil {
			return nil, l.reject(variable, err)
		}
		if brokers := max(l.opts.Brokers, 1); spec.Replicas > brokers {
			l.warn("%s: topic %s gets one replica on each of the %d brokers, not %d replicas", variable, spec.Name, brokers, spec.Replicas)
			spec.Replicas = brokers
		}
		if !slices.ContainsFunc(topics, func(t config.TopicSpec) bool { return t.Name == spec.Name }) {
			topics = append(topics, spec)
		}
	}
	return topics, nil
}

// readSecurity takes what the images read for the listeners that are declared SASL or SSL.
func (l *loader) readSecurity() error {
	if class := strings.TrimSpace(l.settings["authorizer.class.name"]); slices.Contains(zooKeeperAuthorizers, class) {
		l.settings["authorizer.class.name"] = standardAuthorizer
		l.inform("%s stands in for %s", standardAuthorizer, class)
	}
	if !l.declaresSecurity() {
		return nil
	}
	if err := l.readBitnamiFiles(); err != nil {
		return err
	}
	if l.declares(config.Protocol.UsesSASL) {
		l.findJAASFile()
		l.mendListenerPrefixes()
		if err := l.readBitnamiUsers(); err != nil {
			return err
		}
	}
	if !l.declares(config.Protocol.UsesTLS) {
		return nil
	}
	return cmp.Or(l.readSecrets(), l.readBitnamiCertificates())
}

const standardAuthorizer = "org.apache.kafka.metadata.authorizer.StandardAuthorizer"

var zooKeeperAuthorizers = []string{"kafka.security.authorizer.AclAuthorizer", "kafka.security.auth.SimpleAclAuthorizer"}

const jaasFileProperty = "java.security.auth.login.config"

func (l *loader) findJAASFile() {
	if l.opts.JAASFile != "" {
		return
	}
	for _, variable := range []string{"JAVA_TOOL_OPTIONS", "EXTRA_ARGS", "KAFKA_OPTS"} { // as on Java's command line, the last wins
		for option := range strings.FieldsSeq(l.env.values[variable]) {
			if path, found := strings.CutPrefix(strings.Trim(option, `"'`), "-D"+jaasFileProperty+"="); found {
				l.opts.JAASFile = strings.TrimPrefix(strings.TrimLeft(path, `="'`), "file:")
				l.origins[jaasFileProperty], l.env.read[variable] = variable, true
			}
		}
	}
}

// mendListenerPrefixes accepts the SASL settings of a listener such as SASL_HOST from variables that do not
// double its underscore. Kafka ignores those, and so without a JAAS file it would not have started.
func (l *loader) mendListenerPrefixes() {
	for _, variable := range l.env.kafkas() {
		for _, spec := range l.opts.Listeners {
			rest, found := strings.CutPrefix(strings.Replace(variable, bitnamiPrefix, "KAFKA_", 1), "KAFKA_LISTENER_NAME_"+spec.Name+"_")
			right := "KAFKA_LISTENER_NAME_" + strings.ReplaceAll(spec.Name, "_", "__") + "_" + rest
			name := settingOf(right)
			if _, set := l.settings[name]; !found || set || !strings.Contains(spec.Name, "_") || !config.IsSetting(name) {
				continue
			}
			l.warn("Kafka's images do not read %s as a setting of the listener %s; they would read %s", variable, spec.Name, right)
			if l.opts.JAASFile == "" && strings.Contains(rest, "SASL_") {
				delete(l.settings, settingOf(variable))
				_, value := l.env.take(variable)
				l.set(name, unescaped(name, value), variable)
			}
		}
	}
}

// readSecrets takes the stores and passwords that the images of Apache and Confluent find in /etc/kafka/secrets.
func (l *loader) readSecrets() error {
	for _, secret := range []struct{ variable, setting string }{
		{"KAFKA_SSL_KEYSTORE_FILENAME", "ssl.keystore.location"},
		{"KAFKA_SSL_KEYSTORE_CREDENTIALS", "ssl.keystore.password"},
		{"KAFKA_SSL_KEY_CREDENTIALS", "ssl.key.password"},
		{"KAFKA_SSL_TRUSTSTORE_FILENAME", "ssl.truststore.location"},
		{"KAFKA_SSL_TRUSTSTORE_CREDENTIALS", "ssl.truststore.password"},
	} {
		if l.stronger[secret.setting] || (strings.Contains(secret.setting, "truststore") && !l.asksForCertificates()) {
			continue
		}
		_, name := l.env.take(secret.variable)
		if name == "" {
			continue
		}
		value := filepath.Join("/etc/kafka/secrets", name)
		if strings.HasSuffix(secret.setting, ".password") {
			text, err := readText(value)
			if cause, ok := errors.AsType[*os.PathError](err); ok {
				// The name is left out: people put the password itself here.
				return fmt.Errorf("%s must name a file in /etc/kafka/secrets that holds the password: %w", secret.variable, cause.Err)
			} else if err != nil {
				return fmt.Errorf("%s: %w", secret.variable, err)
			}
			value = strings.TrimSpace(text)
		}
		l.set(secret.setting, value, secret.variable)
	}
	return nil
}

func (l *loader) asksForCertificates() bool {
	for name, value := range l.settings {
		if strings.HasSuffix(name, "ssl.client.auth") && strings.TrimSpace(value) != "none" {
			return true
		}
	}
	return false
}
