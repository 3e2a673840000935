#!/usr/bin/env bash
# Lints and type-checks the Python package, installs it in .venv and tests it there. Arguments go to pytest.
# With KAFSIM_BIN set, it packages that binary and builds none.
set -euo pipefail
cd "$(dirname "$0")"

if ! cmp -s requirements.txt .venv/installed; then
  python3 -m venv --clear .venv
  .venv/bin/pip install --quiet --disable-pip-version-check --no-compile --no-deps --requirement requirements.txt
  cp requirements.txt .venv/installed
fi
export PATH="$PWD/.venv/bin:$PATH"
unset PYTHONDONTWRITEBYTECODE # the tests start pytest many times

ruff check --quiet .
ruff format --check --quiet .
mypy --no-error-summary

export WHEEL_BINARY=${KAFSIM_BIN:-$PWD/.venv/kafsim}
[ -n "${KAFSIM_BIN:-}" ] || go build -o "$WHEEL_BINARY" ../../cmd/kafsim
pip install --quiet --disable-pip-version-check --no-build-isolation --no-deps --force-reinstall .
env -u KAFSIM_BIN KAFSIM_CRASH_ON_PANIC=1 pytest --quiet --numprocesses 2 "$@"
