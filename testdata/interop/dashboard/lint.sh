#!/usr/bin/env bash
# Lints and type-checks the dashboard, and lints its browser test, with the client suite's tools.
# Pass --write to have the formatter's changes made.
set -euo pipefail
cd "$(dirname "$0")"
../clients/install.sh node
export PATH="$PWD/../clients/node/node_modules/.bin:$PATH"

page=../../../broker/httpapi/dashboard # lib/*.js is Preact and htm, as published
biome check --error-on-warnings --config-path ../clients/node "$@" ./*.js page "$page"/{*.*,core,ui,views,style,lib/*.d.ts} \
  ../../../broker/explore/internal/page/page.css
tsc
