#!/usr/bin/env bash
# Lints and type-checks the suite's Python and TypeScript.
# Its Java is compiled by the tests, with every warning an error.
set -euo pipefail
cd "$(dirname "$0")"
./install.sh python node
export PATH="$PWD/python/.venv/bin:$PWD/node/node_modules/.bin:$PATH"

(cd python && ruff check --quiet . && ruff format --check --quiet . && mypy)
(cd node && biome ci --error-on-warnings . && tsc)
