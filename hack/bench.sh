#!/usr/bin/env bash
# shellcheck source=hack/lib.sh
source "$(dirname "$0")/lib.sh"

usage() {
  cat <<'USAGE'
Usage: hack/bench.sh [BENCHMARK] [FLAGS]

  (none), proxy   Lintel, nginx, HAProxy and Traefik side by side, in 8 minutes.
                  -only REGEXP       sections: throughput, latency, handshakes, idle,
                                     log, features, cores
                  -workloads REGEXP  rows of the throughput table
                  -rounds N, -duration D
                  -update PAGE       write the tables and the chart: docs/performance.md
                  -profile FILE      only profile Lintel, on the first workload
  check           The time that `lintel check` takes for 5,000 Ingresses.
  fleet           Simulated sites join a real hub, take a Bundle and fall silent.
                  -sites N (1000), -rest D. It needs what `hack/test.sh fleet` does.
  scale [PARTS]   Time and memory against a real API server, beside Traefik. PARTS is a
                  pattern over Growth, Crowd, Secrets and Files. Flags: -sizes 500,5000,
                  -routes-per-ingress N, -traefik=false; `scale -h` lists all. It needs
                  what the suites of hack/test.sh need, and 8 GB of memory.

The proxy benchmark needs Linux, two cores, and Debian's nginx-light, haproxy, wrk
and nghttp2-client. It installs Traefik with micromamba.
USAGE
}

build() {
  go build -o bin/lintel ./cmd/lintel
}

proxy() {
  local program
  for program in nginx haproxy wrk h2load openssl taskset pgrep; do
    has "$program" || die "$program is missing: apt-get install nginx-light haproxy wrk nghttp2-client openssl util-linux procps"
  done
  use_tools peers traefik
  build
  go run -exec "taskset --cpu-list 0" ./test/bench -lintel bin/lintel "$@"
}

check() {
  build
  go run ./test/estate -ingresses=5000 >bin/estate.yaml
  local TIMEFORMAT='%R s elapsed, %U s user, %S s system'
  for _ in 1 2 3 4 5; do
    time bin/lintel check -f bin/estate.yaml >/dev/null
  done
}

scale() {
  local parts=.
  if [[ "${1:--}" != -* ]]; then
    parts=$1
    shift
  fi
  use_control_plane
  use_tools peers traefik
  go build -o bin/ ./cmd/controller ./cmd/proxy ./cmd/lintel
  go test -vet=off -tags=suite -c -o bin/scale.test ./test/scale
  bin/scale.test -test.bench="$parts" -test.benchtime=1x "$@"
}

fleet() {
  hack/test.sh fleet -v -timeout=1h -run TestBench -sites=1000 "$@"
}

case "${1:-}" in
  -h | --help) usage ;;
  "" | -*) proxy "$@" ;;
  proxy | check | fleet | scale) "$@" ;;
  *)
    usage >&2
    die "there is no benchmark named $1"
    ;;
esac
