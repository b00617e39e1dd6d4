version: "2"
run:
  build-tags: [kustomize_disable_go_plugin_support, nodesuite, vendorsuite]
linters:
  default: standard
  enable: [bodyclose, copyloopvar, errorlint, lll, misspell, nolintlint, revive, unconvert, unparam]
  settings:
    errcheck:
      # Nothing useful can be done when a message cannot be printed.
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln]
    lll:
      line-length: 140
      tab-width: 1
    nolintlint:
      require-explanation: true
      require-specific: true
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
