#!/usr/bin/env bash
# shellcheck source=hack/lib.sh
source "$(dirname "$0")/lib.sh"

usage() {
  cat <<'USAGE'
Usage: KO_DOCKER_REPO=REPOSITORY hack/release.sh vX.Y.Z

Pushes the images to REPOSITORY, and writes:

  lintel_VERSION_OS_ARCH.tar.gz   the command line, with the manual and its examples
  lintel.yaml                     config/ with every image pinned by digest
  gateway.yaml                    config/gateway/, for a cluster that has Gateway API's CRDs
  hub.yaml, agent.yaml            config/hub/ and config/agent/, for a fleet
  namespace-role.yaml             config/namespaced/, for an installation that serves one namespace
  SHA256SUMS

Environment:
  OUTPUT      where to write; it must be empty (default: dist/VERSION)
  PLATFORMS   OS/ARCH pairs; those of Linux also get images
              (default: linux/amd64 linux/arm64 darwin/amd64 darwin/arm64)

Needs GNU tar, and sha256sum.
USAGE
}

if [[ $# -ne 1 || ! "$1" =~ ^v[0-9]+\.[0-9]+\.[0-9]+(-[0-9A-Za-z.-]+)?$ ]]; then
  usage >&2
  exit 2
fi
[[ -n "${KO_DOCKER_REPO:-}" ]] || die "set KO_DOCKER_REPO to the repository that takes the images"

# .ko.yaml stamps the images with this variable.
export RELEASE_VERSION=$1
output=${OUTPUT:-dist/$RELEASE_VERSION}
read -ra platforms <<<"${PLATFORMS:-linux/amd64 linux/arm64 darwin/amd64 darwin/arm64}"
[[ -z "$(ls -A "$output" 2>/dev/null)" ]] || die "$output is not empty"
mkdir -p "$output"

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# archive OS/ARCH gives the same bytes for the same source and toolchain.
archive() {
  local os=${1%/*} arch=${1#*/}
  local name="lintel_${RELEASE_VERSION}_${os}_${arch}"
  step "$name.tar.gz"
  mkdir "$scratch/$name"
  GOOS=$os GOARCH=$arch go build -o "$scratch/$name/lintel" \
    -ldflags="-s -w -X lintel.dev/lintel/pkg/internal/version.stamp=$RELEASE_VERSION" ./cmd/lintel
  cp -R README.md docs "$scratch/notices/." "$scratch/$name"
  tar --create --file=- --directory="$scratch" \
    --sort=name --mtime=@0 --owner=0 --group=0 --numeric-owner --mode=go=rX "$name" |
    gzip --no-name >"$output/$name.tar.gz"
}

manifest() {
  local image_platforms
  image_platforms=$(printf '%s\n' "${platforms[@]}" | grep '^linux/' | paste -sd, -) ||
    die "PLATFORMS needs a linux/ entry, for the images"
  step "lintel.yaml, with images for $image_platforms"
  use_ko
  ko resolve --filename=config/ --base-import-paths --tags="$RELEASE_VERSION" \
    --platform="$image_platforms" >"$output/lintel.yaml"
  local part
  for part in hub agent; do
    ko resolve --filename="config/$part/" --base-import-paths --tags="$RELEASE_VERSION" \
      --platform="$image_platforms" >"$output/$part.yaml"
  done
  ko resolve --filename=config/gateway/ >"$output/gateway.yaml"
  cp config/namespaced/200-controller-role.yaml "$output/namespace-role.yaml"
}

mkdir "$scratch/notices"
inventory notices >"$scratch/notices/THIRD-PARTY-NOTICES"
for platform in "${platforms[@]}"; do
  archive "$platform"
done
manifest
(cd "$output" && sha256sum -- *.tar.gz *.yaml >SHA256SUMS)
step "Wrote $output"
