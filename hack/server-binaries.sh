#!/usr/bin/env bash
# Prints the directory that holds etcd, kube-apiserver and kubectl, fetching them if need be.
set -euo pipefail

kubernetes=1.34
cache=${XDG_CACHE_HOME:-$HOME/.cache}/poolkeeper
installed=$cache/servers

complete() {
  [[ -x $1/etcd && -x $1/kube-apiserver && -x $1/kubectl ]]
}

fail() {
  echo "server-binaries: $*" >&2
  exit 1
}

# Test packages run side by side, so each installs into a directory of its own and the first to finish links it.
from_conda_forge() {
  local attempt
  command -v micromamba >/dev/null && mkdir -p "$cache" && attempt=$(mktemp -d "$installed.XXXXXX") || return 1
  echo "server-binaries: installing etcd and Kubernetes from conda-forge into $cache" >&2
  if micromamba create --yes --quiet --prefix "$attempt/env" --override-channels --channel conda-forge \
    "kubernetes-server=$kubernetes" "kubernetes-client=$kubernetes" etcd >&2; then
    complete "$installed/bin" || rm -f "$installed"
    ln -sn "$attempt/env" "$installed" 2>/dev/null && return
  fi
  rm -rf "$attempt"
  complete "$installed/bin"
}

from_setup_envtest() {
  go run sigs.k8s.io/controller-runtime/tools/setup-envtest@v0.25.3 use "$kubernetes.x" --bin-dir "$cache/envtest" --print path
}

if [[ -n ${KUBEBUILDER_ASSETS:-} ]]; then
  complete "$KUBEBUILDER_ASSETS" ||
    fail "KUBEBUILDER_ASSETS is $KUBEBUILDER_ASSETS, which lacks etcd, kube-apiserver or kubectl. Correct it or unset it."
  (cd "$KUBEBUILDER_ASSETS" && pwd)
elif complete "$installed/bin" || from_conda_forge; then
  echo "$installed/bin"
elif dir=$(from_setup_envtest) && complete "$dir"; then
  echo "$dir"
else
  fail "neither micromamba nor setup-envtest could fetch etcd, kube-apiserver and kubectl." \
    "Put the three in one directory and set KUBEBUILDER_ASSETS to it."
fi
