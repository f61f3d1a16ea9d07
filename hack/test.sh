#!/usr/bin/env bash
# shellcheck source=hack/lib.sh
source "$(dirname "$0")/lib.sh"

usage() {
  cat <<'USAGE'
Usage: hack/test.sh [SUITE] [FLAGS FOR go test]

  (none)    Unit tests, and `lintel serve` end to end. Needs only Go.
  cluster   The controller and the webhook against a real API server.
  install   `ko apply -f config/` on a test cluster, under load and failures.
  gateway   Gateway API's own conformance suite, against such an installation.
  fleet     A hub and two sites, each a cluster of its own.
  trust     The trust controller, against a stand-in for Linkerd.
  faults    Churn, kills, and clients, backends and machines that misbehave.
            -seed=N varies it; -soak takes 20 minutes.
  all       Each of the above.

The named suites need Linux, root and iproute2. They take etcd,
kube-apiserver, kube-controller-manager and kubectl from $KUBEBUILDER_ASSETS,
or else install them with micromamba.
USAGE
}

# hack/lint.sh runs go vet. Here it would go through every dependency once more for each build configuration.
unit() {
  if has "$(go env CC)"; then
    step "Unit tests, with the race detector"
    # Most of a first run goes into compiling Kubernetes' libraries, which need be neither fast nor debuggable here.
    CGO_ENABLED=1 go test -race -vet=off -gcflags=all=-dwarf=false -gcflags='k8s.io/...=-dwarf=false -N -l' "$@" ./...
  else
    step "Unit tests, without the race detector, which needs a C compiler"
    go test -vet=off "$@" ./...
  fi
}

# suite NAME "PACKAGES" [FLAG...]
suite() {
  local name=$1 packages=$2
  shift 2
  [[ "$(go env GOOS)" == linux ]] || die "the $name suite needs Linux, for its network namespaces"
  use_control_plane
  step "The $name suite"
  # go test cannot see the programs that a suite builds, so it must not cache the result.
  # shellcheck disable=SC2086 # $packages is a list.
  go test -vet=off -tags=suite -count=1 -p=1 -timeout=40m $packages "$@"
}

cluster() {
  suite cluster "./test/sandbox ./test/cluster ./test/node ./test/suites/cluster/... ./pkg/reconciler/gateway/provisioner ./pkg/internal/apply" "$@"
}

install() {
  use_ko
  suite install ./test/suites/install/... "$@"
}

gateway() {
  use_ko
  # The suite itself has no network.
  go mod download -C test/conformance
  suite gateway ./test/suites/gateway/... "$@"
}

fleet() {
  suite fleet ./test/suites/fleet/... "$@"
}

trust() {
  go mod download -C test/certmanager github.com/cert-manager/cert-manager
  # Each test has a cluster of its own, and mostly waits for its pods.
  suite trust ./test/suites/trust/... -parallel=8 "$@"
}

faults() {
  # The suite itself has no network.
  go list -C hack/tools -deps github.com/summerwind/h2spec/cmd/h2spec >/dev/null
  suite faults ./test/suites/faults/... -parallel=4 "$@"
}

all() {
  unit "$@"
  use_control_plane
  use_ko
  go build ./cmd/...
  # The suites mostly wait, each in namespaces of its own, so they run side by side.
  local name job jobs=() failed=0
  for name in cluster install gateway fleet trust faults; do
    "$name" "$@" &
    jobs+=($!)
  done
  for job in "${jobs[@]}"; do
    wait "$job" || failed=1
  done
  return "$failed"
}

case "${1:-}" in
  -h | --help) usage ;;
  "" | -*) unit "$@" ;;
  cluster | install | gateway | fleet | trust | faults | all) "$@" ;;
  *)
    usage >&2
    die "there is no suite named $1"
    ;;
esac
