#!/usr/bin/env bash
# Runs every fuzz target in turn, since `go test -fuzz` takes only one at a time.
# Usage: hack/fuzz.sh DURATION
set -euo pipefail
cd "$(dirname "$0")/.."

duration=${1:?usage: $0 DURATION}
targets=$(grep -rEo --include='*_test.go' '^func Fuzz[[:alnum:]_]*' pkg test)

while IFS=: read -r file declaration; do
  target=${declaration#func }
  echo "== $target ($file)"
  go test "./$(dirname "$file")" -run '^$' -fuzz "^$target\$" -fuzztime "$duration" </dev/null
done <<<"$targets"
