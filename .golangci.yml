version: "2"

run:
  timeout: 30m

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - errorlint
    - gochecknoinits
    - gocritic
    - misspell
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - unparam
  settings:
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    presets:
      - std-error-handling
    rules:
      # A comment that only repeats a name says nothing.
      - linters: [revive]
        text: "^exported: exported .* should have comment"

formatters:
  enable:
    - gofmt
    - goimports
  settings:
    goimports:
      local-prefixes:
        - poolkeeper.io/poolkeeper

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
