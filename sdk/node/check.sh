#!/usr/bin/env bash
# Lints, type-checks and tests the Node package. It builds kafsim unless KAFSIM_BIN names a binary.
set -euo pipefail
cd "$(dirname "$0")"

if ! cmp -s package-lock.json node_modules/.installed; then
  npm ci --no-audit --no-fund --loglevel=error
  cp package-lock.json node_modules/.installed
fi
export PATH="$PWD/node_modules/.bin:$PATH"
biome ci --colors=off --error-on-warnings .
rm -rf lib
tsc

if [ -z "${KAFSIM_BIN:-}" ]; then
  export KAFSIM_BIN=$PWD/node_modules/.cache/kafsim
  go build -o "$KAFSIM_BIN" ../../cmd/kafsim
fi
KAFSIM_CRASH_ON_PANIC=1 node --test --test-reporter=spec --test-timeout=300000 test/*.test.mjs
