version: "2"

linters:
  default: standard
  enable: [bodyclose, depguard, errorlint, misspell, nilerr, revive, rowserrcheck, unconvert, unparam, usestdlibvars]
  exclusions:
    presets: [std-error-handling]
  settings:
    # Imports run one way: cmd, then web and the API, ingest, store, cluster, parse.
    depguard:
      rules:
        parse:
          files: ["**/parse/*.go", "!$test"]
          deny:
            - {pkg: github.com/dejapanic/dejapanic/cluster, desc: parse is the bottom layer}
            - {pkg: github.com/dejapanic/dejapanic/store, desc: parse is the bottom layer}
            - {pkg: net/http, desc: parse is pure}
            - {pkg: os$, desc: parse is pure}
        cluster:
          files: ["**/cluster/*.go", "!$test"]
          deny:
            - {pkg: github.com/dejapanic/dejapanic/store, desc: cluster lies below store}
            - {pkg: net/http, desc: cluster is pure}
            - {pkg: os$, desc: cluster is pure}
        store:
          files: ["**/store/*.go", "!$test"]
          deny:
            - {pkg: github.com/dejapanic/dejapanic/ingest, desc: store lies below ingest}
            - {pkg: net/http, desc: store knows no HTTP}
        ingest:
          files: ["**/ingest/*.go", "!$test"]
          deny:
            - {pkg: github.com/dejapanic/dejapanic/web, desc: ingest lies below the pages}
            - {pkg: github.com/dejapanic/dejapanic/internal/api, desc: ingest lies below the API}
            - {pkg: github.com/dejapanic/dejapanic/internal/github, desc: ingest lies below GitHub}

formatters:
  enable: [gofmt]
