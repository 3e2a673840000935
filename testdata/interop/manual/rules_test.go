package manual

import "regexp"

var re = regexp.MustCompile

// notRun gives the reason for each kind of command that is passed over.
var notRun = map[*regexp.Regexp]string{
	re(`^docker `): "it needs a Docker engine; package packaging builds and runs the image",
	re(`^cd testdata/|^go test |^\.ci/|^\S*/lint\.sh`):                     "it is one of the repository's own checks",
	re(`^go run .*\./cmd/(bench|compare)|^perf `):                          "it measures for minutes",
	re(`^kafsim (run|explore) .*-- (pytest|mvn|node|npm|go|\./gradlew)\b`): "it needs the reader's project; package sdk runs one for pytest, Maven and Node",
	re(`^go run \./sdk/cmd/package\b`):                                     "package sdk runs it",
	re(`^bin/connect-mirror-maker\.sh `):                                   "it needs Apache Kafka; package clients runs it with -kafka",
	re(`^(pip install|npm install|npx|node --test) `):                      "package sdk runs it, in a project of its own",
}

// These commands run until they are interrupted.
var (
	startsCluster = re(`^(kafsim|go run \./cmd/kafsim)( +--| *#| *$)`)
	follows       = re(`^kafsim (events|consume .*--follow)`)
	followsNot    = re(`--follow=false`)
)

// premises set up what an example takes for granted, by what it mentions.
var premises = []struct {
	mention *regexp.Regexp
	prepare func(*reader)
}{
	{re(`go mod edit`), script("go mod init shop")},
	{re(`kafsim consume orders`), script("kafsim produce orders orders.jsonl")},
	{re(`^kafsim schema (list|get|delete)|--value-schema orders-value`), script("kafsim schema register orders-value order.avsc")},
	{re(`--dry-run\n.*=money`), script("kafsim schema register money money.proto")},
	{re(`kafsim certificate `), func(r *reader) { must(r.t, r.startCluster("kafsim --tls")) }},
	{re(`kafsim fault remove 1`), script("kafsim fault add hang --api DescribeAcls")},
	{re(`^kafsim broker start 2`), script("kafsim broker kill 2")},
	{re(`^kafsim broker thaw 2`), script("kafsim broker freeze 2")},
	{re(`elect-leader orders`), script(needElections)},
	{re(`\bbilling\b|\blag\b`), (*reader).joinBilling},
	{re(`kafsim group \w+ reports`), script("kafsim group reset reports --to latest --topic orders")},
	{re(`kafsim up\b`), (*reader).downAtEnd},
	{re(`snapshot (load|inspect) orders\.kafsim`), script("kafsim snapshot save orders.kafsim\ngzip < orders.kafsim > orders.kafsim.gz")},
	{re(`--start-offset 17`), (*reader).leaveTransactionOpen},
	{re(`kafka-[\w-]+\.sh`), (*reader).installKafkaTools},
}
