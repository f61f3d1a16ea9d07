#!/usr/bin/env bash
# shellcheck source=hack/lib.sh
source "$(dirname "$0")/lib.sh"

usage() {
  cat <<'USAGE'
Usage: hack/fuzz.sh [PACKAGE[:TARGET]...]

Runs every fuzz target, or those named, in their order:

  hack/fuzz.sh pkg/internal/http1 pkg/internal/exchange:FuzzPath

Each gets one worker, at the lowest priority, and one line with its result. Go
saves an input that fails in the package's testdata/fuzz/. Commit it with the
fix: the unit tests replay it from then on.

Environment:
  DURATION   how long each target runs (default: 10m)
  JOBS       how many run at once (default: the number of processors)
  OUTPUT     where the programs and their logs go (default: bin/fuzz)
USAGE
}

if [[ "${1:-}" == -* ]]; then
  usage >&2
  exit 2
fi
duration=${DURATION:-10m}
jobs=${JOBS:-$(getconf _NPROCESSORS_ONLN)}
mkdir -p "${OUTPUT:=bin/fuzz}"
output=$(cd "$OUTPUT" && pwd)
module=$(go list -m)
corpus="$(go env GOCACHE)/fuzz/$module"

all=$(grep -rHo --include='*_test.go' '^func Fuzz[[:alnum:]_]*' pkg | sed -E 's|/[^/]*:func |:|' | sort)
targets=()
for wanted in "${@:-.*}"; do
  found=$(grep -E "^${wanted#./}(:|$)" <<<"$all") || die "$wanted names no fuzz target"
  while read -r target; do targets+=("$target"); done <<<"$found"
done

# fuzz PACKAGE TARGET PROGRAM
fuzz() {
  local log="$3.$2.log" result=ok executions
  (cd "$1" && nice -n 19 "$3" -test.run='^$' -test.fuzz="^$2\$" -test.fuzztime="$duration" \
    -test.parallel=1 -test.fuzzminimizetime=2s -test.fuzzcachedir="$corpus/$1") >"$log" 2>&1 || result=FAIL
  executions=$(sed -nE 's/.* execs: ([0-9]+) .*/\1/p' "$log" | tail -n 1)
  printf '%-4s %10s executions  %s:%s\n' "$result" "${executions:-0}" "$1" "$2" | tee -a "$output/results"
}

: >"$output/results"
built=
for target in "${targets[@]}"; do
  package=${target%:*}
  program="$output/${package//\//-}"
  if [[ "$built " != *" $package "* ]]; then
    # -fuzz would instrument every dependency too, which takes many minutes and slows each execution.
    nice -n 19 go test -vet=off -c -gcflags="$module/pkg/internal/...=-d=libfuzzer" -o "$program" "./$package"
    built+=" $package"
  fi
  while (($(jobs -pr | wc -l) >= jobs)); do sleep 1; done
  fuzz "$package" "${target#*:}" "$program" &
done
wait

if grep -q '^FAIL' "$output/results"; then
  die "a target failed; its log is in $output"
fi
