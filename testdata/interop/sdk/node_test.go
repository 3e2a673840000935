package sdk

import (
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

const nodeGuide = "docs/node.md"

// A nodeRunner is a test runner with a module system.
type nodeRunner struct {
	name, command, extension string
	// imports gives a file test, describe, expect and timed, which is a test with a short timeout.
	imports string
}

const (
	nodeTimed  = "const timed = (name, body) => test(name, { timeout: 3000 }, body);\n"
	nodeExpect = "const expect = (got) => ({ toEqual: (want) => assert.deepStrictEqual(got, want) });\n"
	jestTimed  = "const timed = (name, body) => test(name, body, 3000);\n"
	jest       = "npx jest --testTimeout 60000 --maxWorkers 2 --testMatch '**/*.test.?js' --"
)

var nodeRunners = []nodeRunner{
	{"node-esm", "node --test", ".mjs", "import { beforeEach, describe, test } from \"node:test\";\n" + nodeTimed + nodeExpect},
	{"node-cjs", "node --test", ".cjs", "import { describe, test } from \"node:test\";\n" + nodeTimed + nodeExpect},
	{"vitest", "npx vitest run --testTimeout 60000 --maxWorkers 2", ".mjs", "import { beforeEach, describe, expect, test } from \"vitest\";\n" + jestTimed},
	{"jest-esm", "NODE_OPTIONS=--experimental-vm-modules " + jest, ".mjs", jestTimed},
	{"jest-cjs", jest, ".cjs", jestTimed},
}

var nodeImport = regexp.MustCompile(`(?m)^import (.*) from (".*");$`)

// write saves a test file that is written as ESM, and returns its name.
func (r nodeRunner) write(t *testing.T, p *project, name, text string) string {
	text = r.imports + text
	if r.extension == ".cjs" {
		text = nodeImport.ReplaceAllString(text, "const $1 = require($2);")
	}
	name = r.name + "/" + name + ".test" + r.extension
	p.write(t, name, text)
	return name
}

func nodeFile(t *testing.T, name string) string {
	text, err := os.ReadFile(filepath.Join("node", name))
	must(t, err)
	return string(text)
}

// runFromNodeGuide runs a line that the guide must show.
func runFromNodeGuide(t *testing.T, p *project, line string) string {
	t.Helper()
	page, err := os.ReadFile(filepath.Join(root, nodeGuide))
	must(t, err)
	contains(t, string(page), "\n"+line+"\n")
	return p.run(t, line)
}

// newNodeProject has the built folder beside it, where the guide has the clone.
func newNodeProject(t *testing.T) *project {
	p := newProject(t)
	dist := filepath.Join(p.dir, "kafsim", "dist")
	must(t, os.MkdirAll(dist, 0o755))
	must(t, os.Symlink(packages(t, "node"), filepath.Join(dist, "node")))
	p.dir = filepath.Join(p.dir, "shop")
	p.env = append(p.env, "NO_COLOR=1", "KAFKAJS_NO_PARTITIONER_WARNING=1", "npm_config_audit=false", "npm_config_fund=false")
	p.write(t, "package.json", "{}")
	return p
}

func TestNodeInstallsWithNoRegistry(t *testing.T) {
	t.Parallel()
	for _, files := range []string{"*.tgz", "registry/*.tgz"} {
		p := newNodeProject(t)
		p.run(t, "npm install --offline --cache ../cache --save-dev ../kafsim/dist/node/"+files)
		contains(t, p.run(t, `npx --offline kafsim run -- node -e 'require("kafsim").connect().health().then(console.log)'`), "status: 'ok'")
	}
}

func TestNode(t *testing.T) {
	t.Parallel()
	p := newNodeProject(t)
	for _, name := range []string{"package.json", "package-lock.json"} {
		p.write(t, name, nodeFile(t, name))
	}
	p.run(t, "npm ci --prefer-offline --ignore-scripts")
	p.env = append(p.env, "npm_config_offline=true")
	runFromNodeGuide(t, p, "npm install --save-dev ../kafsim/dist/node/kafsim-1.0.0.tgz")
	contains(t, runFromNodeGuide(t, p, "npx kafsim version"), "1.0.0")
	p.writeExamples(t, nodeGuide)

	t.Run("guide", func(t *testing.T) {
		contains(t, runFromNodeGuide(t, p, "node --test billing.test.mjs"), "pass 1")
		contains(t, runFromNodeGuide(t, p, "npx vitest run checkout.test.ts"), "1 passed")
		contains(t, runFromNodeGuide(t, p, "npx jest refunds.test.js"), "2 passed")
	})
	t.Run("killed", func(t *testing.T) { killNpx(t, p) })
	t.Run("explore", func(t *testing.T) { exploreInNode(t, p) })
	t.Run("concurrent", func(t *testing.T) {
		p.write(t, "concurrent.test.js", nodeFile(t, "concurrent.js"))
		contains(t, p.fail(t, "npx jest concurrent.test.js"), "1 failed, 2 passed", "POST /v1/groups/nobody/wait")
	})
	t.Run("types", func(t *testing.T) {
		p.write(t, "types.mts", nodeFile(t, "types.ts"))
		p.write(t, "types.cts", nodeFile(t, "types.ts"))
		p.run(t, "npx tsc --strict --module node16 --target es2022 --lib es2022,esnext.disposable types.mts types.cts")
		contains(t, p.run(t, "node types.mjs; node types.cjs"), strings.Repeat("{\"total\":12}\nstopped\n", 2))
		p.run(t, "npx tsc --strict --module preserve --noEmit --skipLibCheck checkout.test.ts")
	})
	for _, r := range nodeRunners {
		t.Run(r.name, func(t *testing.T) {
			r.checkOutcomes(t, p)
			if r.name == "node-esm" || r.name == "vitest" {
				r.checkBareStart(t, p)
			}
			if r.name != "node-cjs" && r.name != "jest-esm" {
				r.checkNames(t, p)
			}
		})
	}
}

// killNpx waits for the end of the output, which every process below npx holds open.
func killNpx(t *testing.T, p *project) {
	for _, line := range []string{
		"npx kafsim --port 0 --http-port 0",
		`npx --script-shell bash kafsim run -- sh -c 'trap "" TERM; echo ready; exec sleep 100'`,
	} {
		cmd := p.command(t, "exec "+line)
		output, input, err := os.Pipe()
		must(t, err)
		defer output.Close()
		cmd.Stdout = input
		must(t, errors.Join(cmd.Start(), input.Close(), output.SetReadDeadline(time.Now().Add(time.Minute))))
		_, err = output.Read(make([]byte, 1))
		must(t, errors.Join(err, cmd.Process.Kill()))
		_ = cmd.Wait()
		if _, err := io.Copy(io.Discard, output); err != nil {
			t.Errorf("%s left a process: %v", line, err)
		}
	}
}

func exploreInNode(t *testing.T, p *project) {
	const summary = "charges once fails when the answer to the first Produce of client billing to charges"
	out := p.fail(t, "node --test --test-reporter=spec explore.test.mjs")
	plan := regexp.MustCompile(`with the option plan: (".*")`).FindStringSubmatch(out)
	contains(t, out, summary+" is lost", "2 !== 1")
	if plan == nil {
		t.Fatalf("no plan is named in:\n%s", out)
	}
	p.run(t, "mkdir plans; cp "+plan[1]+" plans/lost-response.yaml")
	contains(t, p.fail(t, "node --test replay.test.mjs"), "2 !== 1", "lost-response")

	p.write(t, "suite.test.mjs", strings.NewReplacer("explore", "withCluster", ", runs: 2", "").Replace(examples(t, nodeGuide)["explore.test.mjs"]))
	contains(t, p.fail(t, "npx kafsim explore --only lost-response --runs 1 -- node --test suite.test.mjs"),
		summary+" on the cluster of suite.test.mjs > charges once is lost", "2 !== 1")

	p.run(t, "sed -i 's/idempotent: false/idempotent: true/' charge.mjs")
	contains(t, p.run(t, "node --test replay.test.mjs"), "pass 1")
}

const nodeImports = `import assert from "node:assert";
import { Kafka } from "kafkajs";
import { start, withCluster } from "kafsim";
`

// checkOutcomes runs the guide's first test beside those that fail.
func (r nodeRunner) checkOutcomes(t *testing.T, p *project) {
	first := strings.Replace(examples(t, nodeGuide)["billing.test.mjs"], "import { test } from \"node:test\";\n", "", 1)
	out := p.fail(t, r.command+" "+r.write(t, p, "first", first)+" "+r.write(t, p, "outcomes", nodeImports+nodeFile(t, "outcomes.js")))
	contains(t, out, "topic of-an-assert is created", "topic of-an-expect is created", "topic of-a-timeout is created",
		"warning weak-durability", "POST /v1/topics/orders/wait", "cleaned up after the timeout")
	for _, want := range []string{`(?s)pass 3\n.*fail 2\n.*cancelled 1|Tests:? +3 failed[ ,|]+3 passed`, `(?m)^ *[-+] .*got this`, `(?m)^ *[-+] .*got one`} {
		if !regexp.MustCompile(want).MatchString(out) {
			t.Errorf("%s is missing from:\n%s", want, out)
		}
	}
	if strings.Contains(out, "topic of-a-pass") {
		t.Errorf("a test that passed has a report:\n%s", out)
	}
}

// checkBareStart fails tests whose clusters come from start.
func (r nodeRunner) checkBareStart(t *testing.T, p *project) {
	out := p.fail(t, r.command+" "+r.write(t, p, "bare", nodeImports+nodeFile(t, "bare.js")))
	contains(t, out, "topic of-a-stopped-cluster is created", "topic of-a-shared-cluster is created", "topic of-a-timeout is created")
	if strings.Contains(out, "topic of-a-pass") {
		t.Errorf("a test that passed has a report:\n%s", out)
	}
}

// checkNames plays the explorer's part, to see what the clusters of parallel workers call themselves.
func (r nodeRunner) checkNames(t *testing.T, p *project) {
	run := t.TempDir()
	must(t, os.WriteFile(filepath.Join(run, "plan.yaml"), []byte("version: 1\n"), 0o644))
	var files, got, want []string
	for _, name := range []string{"a", "b"} {
		file := r.write(t, p, name, nodeImports+nodeFile(t, "names.js"))
		files = append(files, file)
		switch r.name {
		case "node-esm":
			want = append(want, file, file+" > billing > charges")
		case "vitest":
			want = append(want, file+" > billing > charges", file+" > billing > refunds")
		default:
			want = append(want, file+" > billing charges", file+" > billing refunds")
		}
	}
	p.run(t, "KAFSIM_EXPLORE="+run+" "+r.command+" "+strings.Join(files, " "))
	traces, _ := filepath.Glob(filepath.Join(run, "*.trace"))
	for _, path := range traces {
		var trace struct{ Cluster string }
		text, err := os.ReadFile(path)
		must(t, err)
		must(t, json.Unmarshal(text, &trace))
		got = append(got, trace.Cluster)
	}
	if diff := cmp.Diff(want, slices.Sorted(slices.Values(got))); diff != "" {
		t.Errorf("the clusters' names (-want +got):\n%s", diff)
	}
}
