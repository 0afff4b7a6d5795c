version: "2"
linters:
  default: standard
  enable: [bodyclose, copyloopvar, depguard, errorlint, gocritic, intrange, misspell, nolintlint, revive, unconvert, usetesting, wastedassign]
  settings:
    errcheck:
      exclude-functions:
        - (*gocv.io/x/gocv.Mat).Close # never fails
    gocritic:
      disabled-checks: [dupSubExpr] # trips on the code that cgo generates
    misspell:
      locale: UK
      mode: restricted
    depguard:
      # The import rules of docs/architecture.md.
      rules:
        codecs:
          files: ["**/codecs/**", "!$test"]
          deny: [{pkg: mien/models}, {pkg: mien/stages}, {pkg: mien/sinks}, {pkg: mien/topology}, {pkg: mien/bench}, {pkg: gocv.io}]
        models:
          files: ["**/models/**", "!$test"]
          deny: [{pkg: mien/stages}, {pkg: mien/sinks}, {pkg: mien/topology}, {pkg: mien/bench}]
        stages:
          files: ["**/stages/**", "!$test"]
          deny: [{pkg: mien/sinks}, {pkg: mien/topology}, {pkg: mien/bench}]
        sinks:
          files: ["**/sinks/**", "!$test"]
          deny: [{pkg: mien/models}, {pkg: mien/stages}, {pkg: mien/topology}, {pkg: mien/bench}]
        topology:
          files: ["**/topology/**", "!$test"]
          deny: [{pkg: mien/bench}]
        ffmpeg:
          files: ["**/codecs/*.go", "**/models/inference/**", "!$test"]
          deny: [{pkg: C$}, {pkg: mien/codecs/video}, {pkg: gocv.io}, {pkg: mien/models/imaging}]
        nats:
          files: ["!**/topology/link/**", "!$test"]
          deny: [{pkg: github.com/nats-io, desc: only topology/link knows NATS}]
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
