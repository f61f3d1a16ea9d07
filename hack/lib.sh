# shellcheck shell=bash
# Shared by the scripts in hack/ and .ci/. Sourcing it moves to the repository's root.

set -o errexit -o nounset -o pipefail

cd "$(dirname "${BASH_SOURCE[0]}")/.."

# There are two build configurations, this one and the race detector's, because
# each further one would compile Kubernetes' libraries once more. Debug tables
# would take a third of the time of each link.
export CGO_ENABLED=0
case " $(go env GOFLAGS) " in
  *" -trimpath "*) ;;
  *) GOFLAGS="$(go env GOFLAGS) -trimpath -ldflags=-w" && export GOFLAGS ;;
esac

readonly TOOL_CACHE="${XDG_CACHE_HOME:-$HOME/.cache}/lintel"

step() {
  printf '\n==> %s\n' "$*" >&2
}

die() {
  printf '%s: %s\n' "$0" "$*" >&2
  exit 1
}

has() {
  command -v "$1" >/dev/null
}

# use_tools NAME PACKAGE... puts conda-forge packages on PATH, from the
# environment NAME in the cache. It installs them if the list has changed.
use_tools() {
  local prefix="$TOOL_CACHE/$1"
  shift
  if [[ "$(cat "$prefix/.packages" 2>/dev/null)" != "$*" ]]; then
    has micromamba || die "this needs $*, which micromamba would install from conda-forge.
Get micromamba from https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html"
    local verb=create
    [[ -d "$prefix/conda-meta" ]] && verb=install
    step "Installing $* in $prefix"
    micromamba "$verb" --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "$@" >&2
    echo "$*" >"$prefix/.packages"
  fi
  PATH="$prefix/bin:$PATH"
}

use_cluster_tools() {
  use_tools cluster kubernetes-server=1.34 kubernetes-client=1.34 etcd ko=0.18
}

# use_control_plane leaves a KUBEBUILDER_ASSETS of the caller's choice in force.
use_control_plane() {
  if [[ -z "${KUBEBUILDER_ASSETS:-}" ]]; then
    use_cluster_tools
    export KUBEBUILDER_ASSETS="$TOOL_CACHE/cluster/bin"
  fi
}

use_ko() {
  has ko || use_cluster_tools
}

# The linters are pinned, since a newer one would find more in unchanged code.
use_linters() {
  use_tools lint golangci-lint=2.12.2 shellcheck=0.11
}

# inventory ARGUMENT... runs hack/tools/inventory on this module.
inventory() {
  go run -C hack/tools ./inventory "$PWD" "$@"
}
