#!/usr/bin/env bash
# Runs go vet, golangci-lint and shellcheck over the whole tree, the suites included.

# shellcheck source=hack/lib.sh
source "$(dirname "$0")/lib.sh"

use_linters

# Cached findings hold the paths of the checkout that made them, so no two may share a cache.
export GOLANGCI_LINT_CACHE="${GOLANGCI_LINT_CACHE:-$TOOL_CACHE/golangci-lint/$(cksum <<<"$PWD" | cut -d' ' -f1)}"

for module in . hack/tools test/conformance; do
  step "go vet in $module"
  go vet -C "$module" -tags=suite ./...
  step "golangci-lint in $module"
  (cd "$module" && golangci-lint run)
done

step shellcheck
shellcheck --external-sources hack/*.sh .ci/run
