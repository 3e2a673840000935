#!/usr/bin/env bash
# Lints and type-checks the applications' Python and TypeScript, with the client suite's tools and rules.
# Their Java is compiled by the tests, with every warning an error.
set -euo pipefail
cd "$(dirname "$0")"
clients=$PWD/../clients
"$clients/install.sh" python node
export PATH="$clients/python/.venv/bin:$clients/node/node_modules/.bin:$PATH"

(cd python && ruff check --quiet . && ruff format --check --quiet . && mypy --config-file "$clients/python/pyproject.toml" ./*.py)
(cd node && biome ci --error-on-warnings --config-path "$clients/node" ./*.ts && tsc)
