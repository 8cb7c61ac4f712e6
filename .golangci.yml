version: "2"
run:
  tests: true
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - gocritic
    - misspell
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - usetesting
  settings:
    # Imports point down the table in docs/architecture.md. Each rule lists what its layer may use of the module.
    depguard:
      rules:
        ground:
          list-mode: lax
          files: ["**/eventtime/**", "**/snapshot/**", "**/windowtypes/**", "**/internal/base/**", "!$test"]
          deny: &module [{pkg: github.com/tidemark/tidemark, desc: it is not below this layer}]
          allow:
            - github.com/tidemark/tidemark/eventtime
            - github.com/tidemark/tidemark/snapshot
            - github.com/tidemark/tidemark/windowtypes
            - github.com/tidemark/tidemark/internal/base
        functions:
          list-mode: lax
          files: ["**/aggstore/*/**", "!$test"]
          deny: *module
          allow:
            - github.com/tidemark/tidemark/eventtime
            - github.com/tidemark/tidemark/snapshot
            - github.com/tidemark/tidemark/windowtypes
            - github.com/tidemark/tidemark/internal/base
            - github.com/tidemark/tidemark/aggstore/aggregate
            - github.com/tidemark/tidemark/aggstore/sketch
            - github.com/tidemark/tidemark/aggstore/rolling
        aggstore:
          list-mode: lax
          files: ["**/aggstore/*.go", "!$test"]
          deny: *module
          allow:
            - github.com/tidemark/tidemark/eventtime
            - github.com/tidemark/tidemark/snapshot
            - github.com/tidemark/tidemark/windowtypes
            - github.com/tidemark/tidemark/internal/base
            - github.com/tidemark/tidemark/aggstore/aggregate
        watermark:
          list-mode: lax
          files: ["**/watermark/**", "!$test"]
          deny: *module
          allow:
            - github.com/tidemark/tidemark/eventtime
            - github.com/tidemark/tidemark/snapshot
            - github.com/tidemark/tidemark/windowtypes
            - github.com/tidemark/tidemark/internal/base
        slicer:
          list-mode: lax
          files: ["**/slicer/**", "!$test"]
          deny: *module
          allow:
            - github.com/tidemark/tidemark/eventtime
            - github.com/tidemark/tidemark/snapshot
            - github.com/tidemark/tidemark/windowtypes
            - github.com/tidemark/tidemark/internal/base
            - github.com/tidemark/tidemark/aggstore
            - github.com/tidemark/tidemark/slicer
        flow:
          list-mode: lax
          files: ["**/internal/flow/**", "!$test"]
          deny: *module
          allow:
            - github.com/tidemark/tidemark/eventtime
            - github.com/tidemark/tidemark/snapshot
            - github.com/tidemark/tidemark/windowtypes
            - github.com/tidemark/tidemark/internal/base
            - github.com/tidemark/tidemark/aggstore
            - github.com/tidemark/tidemark/slicer
            - github.com/tidemark/tidemark/watermark
            - github.com/tidemark/tidemark/internal/flow
        pipeline:
          list-mode: lax
          files: ["${base-path}/*.go", "**/metrics/**", "**/internal/live/**", "!$test"]
          deny: *module
          allow:
            - github.com/tidemark/tidemark/eventtime
            - github.com/tidemark/tidemark/snapshot
            - github.com/tidemark/tidemark/windowtypes
            - github.com/tidemark/tidemark/internal/base
            - github.com/tidemark/tidemark/aggstore
            - github.com/tidemark/tidemark/slicer
            - github.com/tidemark/tidemark/watermark
            - github.com/tidemark/tidemark/internal/flow
            - github.com/tidemark/tidemark/internal/live
        checkpoint:
          list-mode: lax
          files: ["${base-path}/checkpoint/**", "!$test"]
          deny: *module
          allow:
            - github.com/tidemark/tidemark/internal/base
            - github.com/tidemark/tidemark/slicer
            - github.com/tidemark/tidemark/internal/live
            - github.com/tidemark/tidemark$
        spec:
          list-mode: lax
          files: ["**/internal/spec/**", "!$test"]
          deny: *module
          allow:
            - github.com/tidemark/tidemark/eventtime
            - github.com/tidemark/tidemark/snapshot
            - github.com/tidemark/tidemark/windowtypes
            - github.com/tidemark/tidemark/internal/base
            - github.com/tidemark/tidemark/aggstore
            - github.com/tidemark/tidemark/slicer
            - github.com/tidemark/tidemark/watermark
            - github.com/tidemark/tidemark/internal/flow$
            - github.com/tidemark/tidemark/internal/spec
        simulator:
          list-mode: lax
          files: ["**/simulator/**", "!$test"]
          deny: *module
          allow:
            - github.com/tidemark/tidemark/eventtime
            - github.com/tidemark/tidemark/snapshot
            - github.com/tidemark/tidemark/windowtypes
            - github.com/tidemark/tidemark/internal/base
            - github.com/tidemark/tidemark/aggstore
            - github.com/tidemark/tidemark/slicer
            - github.com/tidemark/tidemark/watermark
            - github.com/tidemark/tidemark/internal/flow
            - github.com/tidemark/tidemark/internal/live
            - github.com/tidemark/tidemark$
            - github.com/tidemark/tidemark/internal/spec
            - github.com/tidemark/tidemark/simulator
        connectors:
          list-mode: lax
          files: ["**/connectors/**", "**/internal/partition/**", "!**/brokertest/**", "!$test"]
          deny: *module
          allow:
            - github.com/tidemark/tidemark/eventtime
            - github.com/tidemark/tidemark/snapshot
            - github.com/tidemark/tidemark/windowtypes
            - github.com/tidemark/tidemark/internal/base
            - github.com/tidemark/tidemark/aggstore
            - github.com/tidemark/tidemark/slicer
            - github.com/tidemark/tidemark/watermark
            - github.com/tidemark/tidemark/internal/flow
            - github.com/tidemark/tidemark/metrics
            - github.com/tidemark/tidemark/internal/partition
            - github.com/tidemark/tidemark/connectors
        by-time:
          files: ["**/bytime/**"]
          deny: [{pkg: github.com/tidemark/tidemark/slicer/internal/bykey, desc: each layout can be read without the other}]
        by-key:
          files: ["**/bykey/**"]
          deny: [{pkg: github.com/tidemark/tidemark/slicer/internal/bytime, desc: each layout can be read without the other}]
        examples:
          files: ["${base-path}/examples/**", "!$test"]
          deny: [{pkg: github.com/tidemark/tidemark/internal, desc: a user could not import it}]
        all-but-tests:
          files: ["$all", "!**/internal/testkit/**", "!**/benchmarks/**", "!**/brokertest/**", "!$test"]
          deny:
            - {pkg: github.com/tidemark/tidemark/internal/testkit, desc: it is for tests}
            - {pkg: github.com/tidemark/tidemark/connectors/internal/brokertest, desc: it is for tests}
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    presets:
      - std-error-handling
formatters:
  enable:
    - gofmt
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
