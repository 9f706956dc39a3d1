#!/usr/bin/env bash
# Writes a release archive for each platform, and their checksums, to dist/.
# Usage: hack/dist.sh VERSION OS/ARCH...
set -euo pipefail
cd "$(dirname "$0")/.."

if (($# < 2)); then
  echo "usage: $0 VERSION OS/ARCH..." >&2
  exit 2
fi
version=$1
shift

stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
rm -rf dist
mkdir dist

documents=(LICENSE README.md)
cp "${documents[@]}" "$stage"

for platform in "$@"; do
  os=${platform%/*} arch=${platform#*/}
  archive=dist/poolkeeper_${version}_${os}_$arch.tar.gz
  echo "Building $archive"
  GOOS=$os GOARCH=$arch make --no-print-directory static VERSION="$version" STATIC_BIN="$stage/poolkeeper"
  tar -czf "$archive" -C "$stage" poolkeeper "${documents[@]}"
done

cd dist
if command -v sha256sum >/dev/null; then
  sha256sum -- *.tar.gz >checksums.txt
else
  shasum -a 256 -- *.tar.gz >checksums.txt
fi
