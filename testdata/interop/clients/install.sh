#!/usr/bin/env bash
# Installs the clients that do not come from Maven or the suite's Go module: install.sh python|node|kcat|confluentgo...
# The tests call it. A part that is already up to date costs nothing.
set -euo pipefail
cd "$(dirname "$0")"

install_python() {
  cmp -s python/requirements.txt python/.venv/installed && return
  python3 -m venv --clear python/.venv
  python/.venv/bin/pip install --quiet --no-compile --no-deps --requirement python/requirements.txt
  cp python/requirements.txt python/.venv/installed
}

install_node() {
  cmp -s node/package-lock.json node/node_modules/.installed && return
  (cd node && npm ci --no-audit --no-fund --loglevel=error)
  cp node/package-lock.json node/node_modules/.installed
}

install_confluentgo() {
  (cd confluentgo && go build .)
}

install_kcat() {
  command -v kcat >/dev/null && return
  if [ "$(id -u)" != 0 ] || ! command -v apt-get >/dev/null; then
    echo "kcat is not on PATH; install it with your package manager" >&2
    exit 1
  fi
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive apt-get install -qq --yes kcat
}

for part in "$@"; do
  case $part in
    python | node | kcat | confluentgo) "install_$part" ;;
    *) echo "unknown part '$part': choose python, node, kcat or confluentgo" >&2; exit 2 ;;
  esac
done
