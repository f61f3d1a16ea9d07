// This module only pins the release of cert-manager whose CRDs the trust suite installs.
module lintel.dev/lintel/test/certmanager

go 1.26.0

require github.com/cert-manager/cert-manager v1.21.3
