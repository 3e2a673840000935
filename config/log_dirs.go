package config

import (
	"fmt"
	"slices"
)

// memoryDir is a broker's one directory, unless its settings name others.
const memoryDir = "/memory"

// logDirs returns the names of a broker's log directories. Nothing is written to them.
func (s *Store) logDirs() []string {
	for _, name := range []string{"log.dirs", "log.dir"} {
		if trim(s.static[name]) != "" {
			return splitList(s.brokerValue(AllBrokers, name))
		}
	}
	return []string{memoryDir}
}

// noticeLogDirs warns whoever expects files.
func (s *Store) noticeLogDirs() {
	if dirs := s.logDirs(); dirs[0] != memoryDir {
		s.notices = append(s.notices, fmt.Sprintf("log.dirs only names what DescribeLogDirs reports: nothing is written to %q", dirs))
	}
}

func (s *Store) checkCordonedDirs(id int32) error {
	cordoned := splitList(s.brokerValue(id, "cordoned.log.dirs"))
	for _, dir := range cordoned {
		if !slices.Contains(s.logDirs(), dir) && (dir != "*" || len(cordoned) > 1) {
			return fmt.Errorf("cordoned.log.dirs takes * alone, or some of %q, and not %q", s.logDirs(), dir)
		}
	}
	return nil
}
