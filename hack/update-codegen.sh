#!/usr/bin/env bash
# Writes pkg/client/, the deep copies of pkg/apis/ and the CRDs in config/, with
# the generators that hack/tools/go.mod pins.

# shellcheck source=hack/lib.sh
source "$(dirname "$0")/lib.sh"

readonly module=lintel.dev/lintel
readonly edge=$module/pkg/apis/edge/v1alpha1
readonly client=$module/pkg/client
readonly gateway=sigs.k8s.io/gateway-api
readonly bin="$TOOL_CACHE/codegen"

# vendor/ lacks the packages that only the generators read.
export GOFLAGS="${GOFLAGS:-$(go env GOFLAGS)} -mod=readonly"

go build -C hack/tools -o "$bin/" tool
rm -rf pkg/client

"$bin/controller-gen" object paths=./pkg/apis/...
"$bin/controller-gen" crd paths=./pkg/apis/... output:stdout >config/300-routepolicy.yaml

"$bin/client-gen" --go-header-file=/dev/null --fake-clientset=false --clientset-name=versioned \
  --input-base="$module/pkg/apis" --input=edge/v1alpha1 \
  --output-dir=pkg/client/clientset --output-pkg="$client/clientset"
"$bin/lister-gen" --go-header-file=/dev/null \
  --output-dir=pkg/client/listers --output-pkg="$client/listers" "$edge"
"$bin/informer-gen" --go-header-file=/dev/null \
  --versioned-clientset-package="$client/clientset/versioned" --listers-package="$client/listers" \
  --output-dir=pkg/client/informers --output-pkg="$client/informers" "$edge"

# inject DIRECTORY TYPES CLIENTS [FLAG...]
# No informer registers itself on import, since its CRD may not be installed.
inject() {
  "$bin/injection-gen" --go-header-file=/dev/null --disable-informer-init \
    --output-dir="$1" --output-package="$module/$1" --input-dirs="$2" \
    --versioned-clientset-package="$3/clientset/versioned" \
    --external-versions-informers-package="$3/informers/externalversions" \
    --listers-package="$3/listers" "${@:4}"
}

inject pkg/client/injection "$edge" "$client"
inject pkg/client/gatewayapi "$gateway/apis/v1" "$gateway/pkg/client" \
  --force-genreconciler-kinds=GatewayClass,Gateway,ListenerSet,HTTPRoute,GRPCRoute,TLSRoute,TCPRoute,UDPRoute,BackendTLSPolicy

# Nothing uses these variants, and the filtered ones would register themselves.
find pkg/client -type d \( -name fake -o -name filtered \) -prune -exec rm -r {} +
