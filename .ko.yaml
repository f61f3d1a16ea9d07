# The programs are static, so they need nothing of ko's default base image but its CA certificates.
defaultLdflags:
  # hack/release.sh sets RELEASE_VERSION. Unlike .Env.NAME, index allows it to be unset.
  - -s -w -X lintel.dev/lintel/pkg/internal/version.stamp={{index .Env "RELEASE_VERSION"}}
