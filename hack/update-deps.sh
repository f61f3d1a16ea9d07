#!/usr/bin/env bash
# Tidies go.mod, fills vendor/ for offline builds, and lists the dependencies
# with their licences in third_party/.

# shellcheck source=hack/lib.sh
source "$(dirname "$0")/lib.sh"

go mod tidy -C hack/tools
go mod tidy -C test/conformance
go mod tidy
go mod vendor

table=$(inventory table)
mkdir -p third_party
echo "$table" >third_party/README.md
