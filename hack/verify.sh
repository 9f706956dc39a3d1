#!/usr/bin/env bash
# Fails if `go generate` or `go mod tidy` would change, add or remove a file. Uncommitted work is no failure.
set -euo pipefail
cd "$(dirname "$0")/.."

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# An index of our own sees untracked files too, and leaves the developer's staging area alone.
snapshot() {
  GIT_INDEX_FILE=$scratch/index git add --all
  GIT_INDEX_FILE=$scratch/index git write-tree
}

before=$(snapshot)
go generate ./...
after=$(snapshot)
if ! git --no-pager diff --stat --exit-code "$before" "$after"; then
  echo "These generated files were out of date. They are current now: commit them." >&2
  exit 1
fi

if ! go mod tidy -diff; then
  echo "go.mod or go.sum is out of date: run 'go mod tidy'." >&2
  exit 1
fi
