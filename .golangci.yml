version: "2"

run:
  timeout: 30m

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - gochecknoinits
    - gocritic
    - lll
    - misspell
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - unparam
  settings:
    depguard:
      rules:
        pure:
          files:
            - "**/pkg/{annotations,capacity,gate,handback,health,model,plan,problem,rollout,stages,status}/*.go"
            - "**/pkg/{cli/view,provider/*}/*.go"
            - "**/pkg/providers/{azure,gcp,ibmcloud,nutanix,openstack,vsphere}/*.go"
            - "!$test"
          deny:
            - {pkg: github.com/aws, desc: &pure this package decides and does no I/O}
            - {pkg: k8s.io/client-go, desc: *pure}
            - {pkg: net, desc: *pure}
            - {pkg: os, desc: *pure}
            - {pkg: sigs.k8s.io/controller-runtime, desc: *pure}
    lll:
      line-length: 120
      tab-width: 4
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
      # A marker for controller-gen cannot be wrapped.
      - linters: [lll]
        source: '^\s*// \+'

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
