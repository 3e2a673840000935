package load

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/magiconair/properties"

	"github.com/kafsim/kafsim/config"
)

// variables is the environment, with a record of what has been read from it.
type variables struct {
	values map[string]string
	read   map[string]bool
}

func newVariables(environ []string) variables {
	v := variables{map[string]string{}, map[string]bool{}}
	for _, variable := range environ {
		name, value, _ := strings.Cut(variable, "=")
		v.values[name] = value
	}
	return v
}

// take returns the first of these variables that is not empty, and notes that it was read.
func (v variables) take(names ...string) (name, value string) {
	for _, name := range names {
		if value := v.values[name]; value != "" {
			v.read[name] = true
			return name, value
		}
	}
	return "", ""
}

// kafkas returns the names that begin with KAFKA_, in order.
func (v variables) kafkas() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(v.values)), func(name string) bool { return !strings.HasPrefix(name, "KAFKA_") })
}

const bitnamiPrefix = "KAFKA_CFG_"

// settingOf returns the setting that a variable names. In the images, _ stands for a dot, __ for an
// underscore and ___ for a dash. Bitnami's keeps the underscore in two names of listeners.
func settingOf(variable string) string {
	rest, bitnami := strings.CutPrefix(variable, bitnamiPrefix)
	name := strings.NewReplacer("___", "-", "__", "_", "_", ".").Replace(strings.ToLower(strings.TrimPrefix(rest, "KAFKA_")))
	if bitnami {
		return strings.NewReplacer("name.sasl.ssl.", "name.sasl_ssl.", "name.sasl.plaintext.", "name.sasl_plaintext.").Replace(name)
	}
	return name
}

// readSettings takes the variables that name a broker setting. As in Bitnami's image, KAFKA_X beats KAFKA_CFG_X.
func (l *loader) readSettings() error {
	for _, variable := range l.env.kafkas() {
		name, value := settingOf(variable), l.env.values[variable]
		if !config.IsSetting(name) && !isProviderSetting(name) {
			continue
		}
		if strings.HasPrefix(variable, bitnamiPrefix) && l.origins[name] != "" {
			l.env.read[variable] = true
			continue
		}
		err := checkSetting(name, value)
		// Compose gives an empty value for ${NAME} when NAME is not set.
		if value == "" && (err != nil || name == config.Listeners || name == config.AdvertisedListeners) {
			continue
		}
		if err != nil {
			if err := l.reject(variable, err); err != nil {
				return err
			}
			continue
		}
		l.env.read[variable] = true
		l.set(name, unescaped(name, value), variable)
	}
	return nil
}

// reject refuses a variable, unless it may be the application's own.
func (l *loader) reject(variable string, cause error) error {
	if !l.flags.ForCommand {
		return fmt.Errorf("%s: %w", variable, cause)
	}
	delete(l.env.read, variable)
	l.warn("%s is not valid for a broker, so only the command gets it: %v", variable, cause)
	return nil
}

// unescaped reads a value that may span lines as the images do, by way of a properties file.
func unescaped(name, value string) string {
	multiline := []string{"sasl.jaas.config", "ssl.keystore.key", "ssl.keystore.certificate.chain", "ssl.truststore.certificates"}
	if !slices.ContainsFunc(multiline, func(suffix string) bool { return strings.HasSuffix(name, suffix) }) {
		return value
	}
	oneEntry := strings.NewReplacer("\\\r\n", "\\\n", "\\\n", "\\\n", "\r", "", "\n", `\n`).Replace(value)
	parsed, err := (&properties.Loader{Encoding: properties.UTF8, DisableExpansion: true}).LoadBytes([]byte("value=" + oneEntry + "\n"))
	if err != nil {
		return value
	}
	return parsed.GetString("value", value)
}

// shellVariables hold commands that wurstmeister's image runs.
var shellVariables = []string{"BROKER_ID_COMMAND", "CUSTOM_INIT_SCRIPT", "HOSTNAME_COMMAND", "PORT_COMMAND", "RACK_COMMAND"}

// reportVariables says which variables were taken, and which were not. It never gives a value.
func (l *loader) reportVariables() {
	taken := strings.Join(slices.Sorted(maps.Keys(l.env.read)), ", ")
	if l.flags.ForCommand {
		if taken != "" {
			l.warn("the brokers take these variables too: %s", taken)
		}
		return
	}
	if taken != "" {
		l.inform("read from the environment: %s", taken)
	}
	var forJava, unknown []string
	for _, name := range l.env.kafkas() {
		switch {
		case l.env.read[name] || l.env.values[name] == "" || l.isServiceLink(name):
		case strings.HasSuffix(name, "_OPTS") || strings.Contains(name, "_JMX_") || strings.Contains(name, "_LOG4J_"):
			forJava = append(forJava, name)
		default:
			unknown = append(unknown, name)
		}
	}
	if given := slices.DeleteFunc(slices.Clone(shellVariables), func(name string) bool { return l.env.values[name] == "" }); len(given) > 0 {
		l.warn("not run, since kafsim starts no shell: %s", strings.Join(given, ", "))
	}
	if len(forJava) > 0 {
		l.inform("not used, since there is no JVM: %s", strings.Join(forJava, ", "))
	}
	if len(unknown) > 0 {
		l.warn("not understood, or not needed with these settings: %s", strings.Join(unknown, ", "))
	}
}

// isServiceLink reports whether Kubernetes set a variable, to describe a Service.
func (l *loader) isServiceLink(name string) bool {
	for _, marker := range []string{"_SERVICE_", "_PORT"} {
		if service, _, found := strings.Cut(name, marker); found && l.env.values[service+"_SERVICE_HOST"] != "" {
			return true
		}
	}
	return false
}
