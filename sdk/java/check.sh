#!/usr/bin/env bash
# Lints, compiles and tests the Java packages. Arguments go to Maven: -Pcurrent takes Spring Boot 4's libraries in place of 3's.
# With KAFSIM_BIN set, it tests with that binary and builds none.
set -euo pipefail
cd "$(dirname "$0")"

if [ -z "${KAFSIM_BIN:-}" ]; then
  export KAFSIM_BIN=$PWD/target/kafsim
  go build -o "$KAFSIM_BIN" ../../cmd/kafsim
fi
export KAFSIM_CRASH_ON_PANIC=1 MAVEN_OPTS=${MAVEN_OPTS:--Xmx512m -XX:TieredStopAtLevel=1 -XX:+UseSerialGC}
mvn --batch-mode --no-transfer-progress "$@" checkstyle:check test
