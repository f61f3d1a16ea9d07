version: "2"

run:
  build-tags: [suite]

linters:
  default: standard
  enable:
    - asasalint
    - bidichk
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errname
    - errorlint
    - exhaustive
    - gocheckcompilerdirectives
    - gochecknoinits
    - gocognit
    - gocritic
    - godox
    - gosec
    - intrange
    - makezero
    - mirror
    - misspell
    - modernize
    - nakedret
    - nilerr
    - nilnesserr
    - nolintlint
    - nosprintfhostport
    - reassign
    - revive
    - thelper
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
    - wastedassign
  settings:
    depguard:
      rules:
        everywhere:
          deny:
            - pkg: unsafe
              desc: the proxy parses what strangers send, and stays memory-safe
            - pkg: sigs.k8s.io/controller-runtime
              desc: controllers are built on knative.dev/pkg
    exhaustive:
      default-signifies-exhaustive: true
    gocognit:
      min-complexity: 30
    gosec:
      excludes:
        - G104 # errcheck does this, with finer exceptions.
        - G115 # Flags every integer conversion, bounded or not.
        # Opening the files and dialling the addresses that the operator names is the product's job.
        - G304
        - G703
        - G704
    nolintlint:
      require-explanation: true
      require-specific: true
    revive:
      rules:
        - name: blank-imports
        - name: context-as-argument
          arguments: [{allowTypesBefore: "*testing.T,testing.TB"}]
        - name: context-keys-type
        - name: dot-imports
        - name: early-return
        - name: error-return
        - name: error-strings
        - name: errorf
        - name: increment-decrement
        - name: indent-error-flow
        - name: package-comments
        - name: range
        - name: receiver-naming
        - name: superfluous-else
        - name: time-equal
        - name: unreachable-code
        - name: unused-parameter
        - name: var-declaration
        - name: var-naming
          arguments: [[], [], [{skipPackageNameChecks: true}]]
    thelper:
      test: {begin: false}
      benchmark: {begin: false}
      fuzz: {begin: false}
      tb: {begin: false, name: false}
  exclusions:
    presets: [std-error-handling]
    rules:
      # Tests run programs, trust their own certificates and draw seeded random numbers.
      - path: (_test\.go$|(^|/)test/|test/[^/]+\.go$)
        linters: [gosec]

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [lintel.dev/lintel]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
