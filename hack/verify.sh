#!/usr/bin/env bash
# Fails if a Go file is not formatted, or if any hack/update-*.sh would change
# the tree. It works on a copy, and so changes nothing itself.

# shellcheck source=hack/lib.sh
source "$(dirname "$0")/lib.sh"

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

mkdir "$scratch/tree"
git ls-files --cached --others --exclude-standard | sort -u |
  comm -23 - <(git ls-files --deleted | sort) |
  tar --create --file=- --files-from=- | tar --extract --file=- --directory="$scratch/tree"
cd "$scratch/tree"
git init --quiet
git add --all

failures=()

step gofmt
unformatted=$("$(go env GOROOT)/bin/gofmt" -s -l .)
if [[ -n "$unformatted" ]]; then
  failures+=("gofmt -s -w ${unformatted//$'\n'/ }")
fi

for update in hack/update-*.sh; do
  step "$update"
  "$update"
  git add --all --intent-to-add
  git --no-pager diff --exit-code || failures+=("$update")
  git add --all
done

step "A build from vendor/, with no network and no module cache"
GOPROXY=off GOMODCACHE="$scratch/modules" go build -mod=vendor -buildvcs=false ./...

if ((${#failures[@]} > 0)); then
  die "the tree is out of date. Run:$(printf '\n  %s' "${failures[@]}")"
fi
