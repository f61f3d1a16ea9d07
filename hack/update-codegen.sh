#!/usr/bin/env bash
# Writes pkg/client/, the deep copies of pkg/apis/ and the CRDs in config/, with
# the generators that hack/tools/go.mod pins. Name groups to write only those.

# shellcheck source=hack/lib.sh
source "$(dirname "$0")/lib.sh"

readonly module=lintel.dev/lintel
readonly bin="$TOOL_CACHE/codegen"

declare -rA crd_files=(
  [edge]=config/300-routepolicy.yaml
  [fleet]=config/hub/300-crds.yaml
  [trust]=config/trust/300-crds.yaml
)

# vendor/ lacks the packages that only the generators read.
export GOFLAGS="${GOFLAGS:-$(go env GOFLAGS)} -mod=readonly"

# inject DIRECTORY TYPES CLIENTS [FLAG...]
# No informer registers itself on import, since its CRD may not be installed.
inject() {
  "$bin/injection-gen" --go-header-file=/dev/null --disable-informer-init \
    --output-dir="$1" --output-package="$module/$1" --input-dirs="$2" \
    --versioned-clientset-package="$3/clientset/versioned" \
    --external-versions-informers-package="$3/informers/externalversions" \
    --listers-package="$3/listers" "${@:4}"
  # Nothing uses these variants, and the filtered ones would register themselves.
  find "$1" -type d \( -name fake -o -name filtered \) -prune -exec rm -r {} +
}

# Each group has a clientset of its own, so that a program links only what it uses.
own_group() {
  local group=$1 directory=pkg/client/$1
  local types=$module/pkg/apis/$group/v1alpha1 client=$module/$directory

  "$bin/controller-gen" object paths="./pkg/apis/$group/..."
  "$bin/controller-gen" crd paths="./pkg/apis/$group/..." output:stdout >"${crd_files[$group]}"

  "$bin/client-gen" --go-header-file=/dev/null --fake-clientset=false --clientset-name=versioned \
    --input-base="$module/pkg/apis" --input="$group/v1alpha1" \
    --output-dir="$directory/clientset" --output-pkg="$client/clientset"
  "$bin/lister-gen" --go-header-file=/dev/null \
    --output-dir="$directory/listers" --output-pkg="$client/listers" "$types"
  "$bin/informer-gen" --go-header-file=/dev/null \
    --versioned-clientset-package="$client/clientset/versioned" --listers-package="$client/listers" \
    --output-dir="$directory/informers" --output-pkg="$client/informers" "$types"
  inject "$directory/injection" "$types" "$client"
}

gateway_api() {
  local upstream=sigs.k8s.io/gateway-api
  inject pkg/client/gatewayapi "$upstream/apis/v1" "$upstream/pkg/client" \
    --force-genreconciler-kinds=GatewayClass,Gateway,ListenerSet,HTTPRoute,GRPCRoute,TLSRoute,TCPRoute,UDPRoute,BackendTLSPolicy
}

go build -C hack/tools -o "$bin/" tool

(($# > 0)) || set -- "${!crd_files[@]}" gatewayapi
for group in "$@"; do
  if [[ "$group" == gatewayapi ]]; then
    rm -rf pkg/client/gatewayapi
    gateway_api
  else
    [[ -v "crd_files[$group]" ]] || die "there is no group named $group"
    rm -rf "pkg/client/$group"
    own_group "$group"
  fi
done
