package load

import (
	"fmt"
	"strings"

	"github.com/magiconair/properties"
)

// parseProperties reads a server.properties. The parser keeps no positions, so it is
// given one entry at a time. As in Java, the last of a repeated name wins.
func parseProperties(path, text string) (*file, error) {
	f := &file{settings: map[string]string{}}
	lines := strings.Split(text, "\n")
	for next := 0; next < len(lines); {
		first := next
		for next++; next < len(lines) && continues(lines[next-1], next-1 == first); {
			next++
		}
		if err := f.addProperty(strings.Join(lines[first:next], "\n") + "\n"); err != nil {
			return nil, fmt.Errorf("%s:%d: %w", path, first+1, err)
		}
	}
	return f, nil
}

// continues reports whether a line ends in a backslash that joins the next line to it.
func continues(line string, startsEntry bool) bool {
	if start := strings.TrimLeft(line, " \t\f"); startsEntry && strings.IndexAny(start, "#!") == 0 {
		return false
	}
	return (len(line)-len(strings.TrimRight(line, `\`)))%2 == 1
}

func (f *file) addProperty(entry string) error {
	loader := properties.Loader{Encoding: properties.UTF8, DisableExpansion: true}
	parsed, err := loader.LoadBytes([]byte(entry))
	if err != nil {
		// The parser's message counts lines from this entry, and may quote a secret.
		return fmt.Errorf("expected NAME=VALUE, with four hex digits after any %s", `\u`)
	}
	for name, value := range parsed.Map() {
		if err := checkSetting(name, value); err != nil {
			return err
		}
		f.settings[name] = value
	}
	return nil
}
