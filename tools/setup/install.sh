#!/bin/bash
# Takes Debian 12 on x86-64 with Node 20 to a passing test suite: installs what the tests need, builds, and tests.
# Run it as root or as a user who may sudo. A second run skips what is already there.
#
#   tools/setup/install.sh [--no-tests]
#
# Third-party shaders, newer drivers and compiled test inputs go to $WAVELIFT_CACHE (default ~/.cache/wavelift).
set -euo pipefail
cd "$(dirname "$(realpath "$0")")/../.."
ROOT=$PWD

case "$*" in
"" | --no-tests) ;;
*) echo "usage: tools/setup/install.sh [--no-tests]" >&2; exit 2 ;;
esac
if ! grep -qs '^VERSION_CODENAME=bookworm' /etc/os-release || [ "$(uname -m)" != x86_64 ]; then
  echo "The tests need Debian 12 on x86-64: they read its Mesa's pipeline cache. A container will do." >&2
  exit 1
fi

source tools/setup/lib.sh
for step in tools/setup/steps/*.sh; do source "$step"; done

# npm's own record is newer than the lock file once that file has been installed.
if [ ! node_modules/.package-lock.json -nt package-lock.json ]; then
  say "installing npm packages"
  npm ci --no-audit --no-fund
fi
say "building"
npm run --silent build
if [ $# = 0 ]; then
  say "testing"
  npm test
fi
