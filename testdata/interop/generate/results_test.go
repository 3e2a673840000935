package generate

import (
	"reflect"
	"testing"
)

func TestResultsBelongToTheTextThatWasRun(t *testing.T) {
	results, s := Results(t.TempDir()), New(One, 7, 20)
	tries, entry := []Try{try("ab!"), try("abc")}, Entry{Verdict{Agrees, 3, []string{"note"}}, 2}
	if err := results.SetTries(s, tries); err != nil {
		t.Fatal(err)
	}
	if err := results.SetEntry(s, entry); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		sequence Sequence
		tries    []Try
		entry    Entry
	}{
		{s, tries, entry},
		{New(One, 7, 30), nil, Entry{}},
		{New(One, 8, 20), nil, Entry{}},
		{New(ACLs, 7, 20), nil, Entry{}},
	} {
		if got, err := results.Tries(c.sequence); err != nil || !reflect.DeepEqual(got, c.tries) {
			t.Errorf("got the runs %v, %v; want %v", got, err, c.tries)
		}
		if got, err := results.Entry(c.sequence); err != nil || !reflect.DeepEqual(got, c.entry) {
			t.Errorf("got the entry %v, %v; want %v", got, err, c.entry)
		}
	}
}
