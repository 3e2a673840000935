package load

import (
	"cmp"
	"fmt"
	"maps"
	"net"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/kafsim/kafsim/config"
)

// ParseListeners reads NAME://[HOST]:PORT[,protocol=PROTOCOL][,advertise=ADDRESS]..., once or several times.
func ParseListeners(text string) ([]config.ListenerSpec, error) {
	var specs []config.ListenerSpec
	for _, item := range list(text, ", \t\n") {
		name, address, opens := strings.Cut(item, "://")
		host, digits, _ := net.SplitHostPort(address)
		port, err := strconv.ParseUint(digits, 10, 16)
		key, value, _ := strings.Cut(item, "=")
		switch last := len(specs) - 1; {
		case opens && err == nil:
			specs = append(specs, config.ListenerSpec{Name: strings.ToUpper(name), Host: host, Port: int(port), TLSDir: config.DefaultTLSDir})
		case last >= 0 && key == "protocol":
			specs[last].Protocol = config.Protocol(strings.ToUpper(value))
		case last >= 0 && key == "advertise":
			specs[last].Advertise = strings.TrimPrefix(specs[last].Advertise+","+value, ",")
		default:
			return nil, fmt.Errorf("%q is not part of NAME://[HOST]:PORT[,protocol=PROTOCOL][,advertise=HOST[:PORT]]", item)
		}
	}
	return specs, nil
}

// placeListeners sets the file's flags, and turns the listener settings into options. A setting from
// a stronger source beats the file's flag, which beats the file's own setting.
func (l *loader) placeListeners() error {
	l.dropFileFlags(config.Listeners, "host", "port", "listener")
	l.dropFileFlags(config.AdvertisedListeners, "advertise")
	typed := l.flags.Given("listener")
	if err := l.flags.setAll(l.file.flags); err != nil {
		return err
	}
	defer delete(l.settings, config.Listeners)
	defer delete(l.settings, config.AdvertisedListeners)
	if err := l.checkQuorum(); err != nil {
		return err
	}
	if len(l.opts.Listeners) == 0 {
		if err := l.listenersFromSettings(); err != nil {
			return err
		}
	} else if l.settings[config.Listeners]+l.settings[config.AdvertisedListeners] != "" {
		l.inform("--listener replaces the settings %s and %s", config.Listeners, config.AdvertisedListeners)
	}
	if len(l.opts.Listeners) == 0 {
		return nil
	}
	// With no variables of the images, a stronger source is a test's own --set.
	typed = typed || l.flags.FileOnly && l.stronger[config.Listeners]
	if l.flags.ForCommand && !typed {
		l.inform("the listeners' ports and advertised addresses are not used: this command takes them only from flags and KAFSIM_* variables")
		for i := range l.opts.Listeners {
			l.opts.Listeners[i].Port, l.opts.Listeners[i].Advertise = 0, ""
		}
	}
	first := &l.opts.Listeners[0]
	if l.flags.Given("port") {
		first.Port = l.opts.Port
	}
	l.opts.Port = first.Port
	return nil
}

func (l *loader) dropFileFlags(setting string, names ...string) {
	if l.stronger[setting] {
		l.file.flags = slices.DeleteFunc(l.file.flags, func(v flagValue) bool { return slices.Contains(names, v.name) })
	}
}

// hostCommand is what wurstmeister's image replaces with the output of HOSTNAME_COMMAND.
const hostCommand = "_{HOSTNAME_COMMAND}"

func (l *loader) listenersFromSettings() error {
	if l.stronger[config.Listeners] && !l.stronger[config.AdvertisedListeners] {
		// The file advertises its own listeners, some of which may have been replaced.
		bound := "," + strings.Join(list(strings.ToUpper(l.settings[config.Listeners]), ","), ",")
		l.settings[config.AdvertisedListeners] = strings.Join(slices.DeleteFunc(list(l.settings[config.AdvertisedListeners], ","), func(text string) bool {
			name, _, _ := strings.Cut(strings.ToUpper(text), "://")
			return !strings.Contains(bound, ","+name+"://")
		}), ",")
	}
	if text := l.settings[config.AdvertisedListeners]; strings.Contains(text, hostCommand) {
		l.warn("%s holds %s, and no command is run: clients are told the address that they reached, or localhost", l.source(config.AdvertisedListeners), hostCommand)
		l.settings[config.AdvertisedListeners] = regexp.MustCompile(`[^/,]*`+regexp.QuoteMeta(hostCommand)+`[^:,]*`).ReplaceAllString(text, "")
	}
	specs, err := config.ParseListeners(l.settings)
	if err != nil || len(specs) == 0 {
		return err
	}
	l.noticeListeners(specs)
	switch hostGiven := l.flags.Given("host"); {
	case l.settings[config.Listeners] == "":
		l.deriveListeners(specs, hostGiven)
	case hostGiven:
		for i := range specs {
			specs[i].Host = ""
		}
	default:
		if err := l.flags.Set("host", specs[0].Host); err != nil {
			return err
		}
	}
	l.opts.Listeners = specs
	return nil
}

// deriveListeners places listeners that are only advertised. The images of Apache and Confluent
// open each advertised port; Kafka itself keeps its default port.
func (l *loader) deriveListeners(specs []config.ListenerSpec, hostGiven bool) {
	byImage := l.origins[config.AdvertisedListeners] == "KAFKA_ADVERTISED_LISTENERS"
	l.origins[config.Listeners] = cmp.Or(l.origins[config.AdvertisedListeners], l.origins["listener.security.protocol.map"])
	if !byImage {
		specs[0].Port = cmp.Or(specs[0].Port, l.opts.Port)
		return
	}
	for i := range specs {
		host, digits, _ := net.SplitHostPort(specs[i].Advertise)
		specs[i].Port, _ = strconv.Atoi(digits)
		if !hostGiven && !l.flags.ForCommand && !isLoopback(host) {
			specs[i].Host = "0.0.0.0"
		}
	}
}

func isLoopback(host string) bool { return host == "localhost" || net.ParseIP(host).IsLoopback() }

// noticeListeners warns of what Kafka would not accept, or would not serve.
func (l *loader) noticeListeners(specs []config.ListenerSpec) {
	advertised := list(strings.ToUpper(l.settings[config.AdvertisedListeners]), ",")
	for _, spec := range specs {
		if spec.Protocol == "" {
			l.warn("the listener %s is served as PLAINTEXT; Kafka would not start without its entry in listener.security.protocol.map", spec.Name)
		}
		if len(advertised) > 0 && !slices.ContainsFunc(advertised, func(text string) bool { return strings.HasPrefix(text, spec.Name+"://") }) {
			l.warn("the listener %s is not in %s; Kafka would name no brokers to its clients", spec.Name, config.AdvertisedListeners)
		}
	}
}

// protocolOf returns the protocol that is declared for a listener, or none.
func (l *loader) protocolOf(spec config.ListenerSpec) config.Protocol {
	if spec.Protocol != "" {
		return spec.Protocol
	}
	settings := maps.Clone(l.settings)
	settings[config.Listeners] = spec.Name + "://:0"
	mapped, err := config.ParseListeners(settings)
	if err != nil {
		return "" // starting the cluster reports it
	}
	return mapped[0].Protocol
}

// declares reports whether some listener's declared protocol has a property.
func (l *loader) declares(property func(config.Protocol) bool) bool {
	return slices.ContainsFunc(l.opts.Listeners, func(spec config.ListenerSpec) bool { return property(l.protocolOf(spec)) })
}

func (l *loader) declaresSecurity() bool {
	return l.declares(config.Protocol.UsesSASL) || l.declares(config.Protocol.UsesTLS)
}

// ListenerHost returns the host to which the listeners in environ move the control API, if they do.
func ListenerHost(environ []string) string {
	l := newLoader(Flags{ForCommand: true}, environ, &config.Options{})
	_ = l.readSettings() // for a command, a bad variable is passed over
	if specs, _ := config.ParseListeners(l.settings); len(specs) > 0 {
		return specs[0].Host
	}
	return ""
}
