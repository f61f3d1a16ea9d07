#!/usr/bin/env bash
# Writes docs/reference/ from the declarations of annotations, ConfigMap keys and flags.

# shellcheck source=hack/lib.sh
source "$(dirname "$0")/lib.sh"

mkdir -p docs/reference
go run ./pkg/internal/gendocs -o docs/reference
