#!/usr/bin/env bash
# Times a cluster for one test in a warm JVM, and one Spring Boot test with @EmbeddedKafsim and with @EmbeddedKafka.
# Name StartBenchmark or SpringBenchmark to run only that. ROUNDS is the number of JVMs for each annotation.
set -euo pipefail
cd "$(dirname "$0")"

if [ -z "${KAFSIM_BIN:-}" ]; then
  export KAFSIM_BIN=$PWD/target/kafsim
  go build -o "$KAFSIM_BIN" ../../cmd/kafsim
fi
mvn --batch-mode --quiet -Pbenchmark test -Dtest="${1:-*Benchmark}" -Dsurefire.failIfNoSpecifiedTests=false -Drounds="${ROUNDS:-5}"
