#!/usr/bin/env bash
# Prints the path of a pinned development tool, installing it into the user's cache first if need be.
# Usage: hack/tool.sh controller-gen|mockgen|golangci-lint
set -euo pipefail

name=${1:-}
case $name in
  controller-gen) version=0.21.0 package=sigs.k8s.io/controller-tools/cmd/controller-gen ;;
  mockgen) version=0.6.0 package=go.uber.org/mock/mockgen ;;
  golangci-lint) version=2.12.2 package=github.com/golangci/golangci-lint/v2/cmd/golangci-lint ;;
  *)
    echo "usage: $0 controller-gen|mockgen|golangci-lint" >&2
    exit 2
    ;;
esac

prefix=${XDG_CACHE_HOME:-$HOME/.cache}/poolkeeper/tools/$name-$version
tool=$prefix/bin/$name

# The linter takes minutes to compile, so a ready-made build is worth trying first.
install_prebuilt() {
  [[ $name == golangci-lint ]] && command -v micromamba >/dev/null &&
    micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "$name=$version"
}

# Outside the checkout and without the caller's settings, so that neither vendor/ nor a cross build gets in the way.
install_from_source() {
  mkdir -p "$prefix"
  (cd "$prefix" && env -u GOOS -u GOARCH GOFLAGS=-mod=mod GOBIN="$prefix/bin" go install "$package@v$version")
}

if [[ ! -x $tool ]]; then
  echo "Installing $name $version into $prefix" >&2
  install_prebuilt >&2 || install_from_source >&2
fi
echo "$tool"
