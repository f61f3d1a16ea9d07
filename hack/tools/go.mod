// Tools have a module of their own, to keep their dependencies out of the product's.
module lintel.dev/lintel/hack/tools

go 1.26.0

require github.com/google/licensecheck v0.3.1
