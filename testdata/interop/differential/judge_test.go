package differential

import (
	"bufio"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/kafsim/kafsim/testdata/interop/maven"
)

var (
	seed  = flag.Uint64("seed", 1, "the seed of the generated input")
	cases = flag.Int("cases", 4000, "how many inputs of each kind to generate")
)

// A judge is Judge.java, running.
type judge struct {
	questions io.Writer
	answers   *bufio.Scanner
}

func TestAgainstJava(t *testing.T) {
	jars, err := maven.Kafka(t.Context(), maven.KafkaVersion)
	must(t, err)
	cmd := exec.CommandContext(t.Context(), "java", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Xmx700m", "-cp", jars, "Judge.java")
	cmd.Stderr = os.Stderr
	questions, err := cmd.StdinPipe()
	must(t, err)
	answers, err := cmd.StdoutPipe()
	must(t, err)
	must(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() }) // the context's end kills it
	j := judge{questions, bufio.NewScanner(answers)}
	t.Run("patterns", j.comparePatterns)
	t.Run("rules", j.compareRules)
	t.Run("forms", j.compareForms)
	t.Run("damage", j.compareDamage)
}

func (j judge) ask(t *testing.T, question string, arguments ...string) string {
	t.Helper()
	for _, argument := range arguments {
		question += fmt.Sprintf(" %x", argument)
	}
	_, err := fmt.Fprintln(j.questions, question)
	must(t, err)
	if !j.answers.Scan() {
		t.Fatalf("Java gave no answer to %.200s", question)
	}
	return j.answers.Text()
}

// A tally reports the first differences, and requires that Java both accepted and refused a fair share.
type tally struct {
	*testing.T
	accepted, refused, different int
}

func newTally(t *testing.T) *tally {
	tl := &tally{T: t}
	t.Cleanup(func() {
		t.Logf("Java accepted %d and refused %d; kafsim differs on %d", tl.accepted, tl.refused, tl.different)
		if 20*min(tl.accepted, tl.refused) < tl.accepted+tl.refused {
			t.Error("the input is too one-sided to show anything")
		}
	})
	return tl
}

func (t *tally) compare(input, java, kafsim string) {
	if java == "NONE" || strings.Trim(java, "yn") == "" {
		t.accepted++
	} else {
		t.refused++
	}
	if java != kafsim {
		t.different++
		if t.different <= 60 {
			t.Errorf("%.200s: Java gives %s and kafsim %s", input, java, kafsim)
		}
	}
}

func newRand() *rand.Rand { return rand.New(rand.NewPCG(*seed, 0)) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
