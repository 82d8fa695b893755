version: "2"

linters:
  default: standard
  enable: [bodyclose, depguard, errorlint, forbidigo, misspell, nilerr, revive, rowserrcheck, unconvert, unparam, usestdlibvars]
  exclusions:
    presets: [std-error-handling]
    rules:
      # The real time is right for tests, for the client, and for the clock itself.
      - linters: [forbidigo]
        path: _test\.go$|test/|(^|/)(cmd|e2e|internal/clock|internal/sample)/
      # So it is for sockets' deadlines, latency metrics, and taking turns at the database.
      - linters: [forbidigo]
        path: ^web/(linger\.go|metrics\.go|upload/)|^store/(lookup|migrate|tx)\.go
  settings:
    forbidigo:
      analyze-types: true
      forbid:
        - pattern: ^time\.(Now|Since|Until|After|AfterFunc|Sleep|Tick|NewTicker|NewTimer)$
          pkg: ^time$
          msg: use the store's Clock, which tests can move
    # Imports run one way between the top folders, in the order of docs/architecture.md.
    # Each rule keeps one folder from being imported by those below it.
    depguard:
      rules:
        cmd: {files: ["${base-path}/{web,alert,github,maintain,ingest,store,source,cluster,parse,internal}/**", "!$test"], deny: [{pkg: github.com/dejapanic/dejapanic/cmd, desc: it lies above}]}
        web: {files: ["${base-path}/{alert,github,maintain,ingest,store,source,cluster,parse,internal}/**", "!$test"], deny: [{pkg: github.com/dejapanic/dejapanic/web, desc: it lies above}]}
        alert: {files: ["${base-path}/{github,maintain,ingest,store,source,cluster,parse,internal}/**", "!$test"], deny: [{pkg: github.com/dejapanic/dejapanic/alert, desc: it lies above}]}
        github: {files: ["${base-path}/{maintain,ingest,store,source,cluster,parse,internal}/**", "!$test"], deny: [{pkg: github.com/dejapanic/dejapanic/github, desc: it lies above}]}
        maintain: {files: ["${base-path}/{ingest,store,source,cluster,parse,internal}/**", "!$test"], deny: [{pkg: github.com/dejapanic/dejapanic/maintain, desc: it lies above}]}
        ingest: {files: ["${base-path}/{store,source,cluster,parse,internal}/**", "!$test"], deny: [{pkg: github.com/dejapanic/dejapanic/ingest, desc: it lies above}]}
        store: {files: ["${base-path}/{source,cluster,parse,internal}/**", "!$test"], deny: [{pkg: github.com/dejapanic/dejapanic/store, desc: it lies above}]}
        source: {files: ["${base-path}/{cluster,parse,internal}/**", "!$test"], deny: [{pkg: github.com/dejapanic/dejapanic/source, desc: it lies above}]}
        cluster: {files: ["${base-path}/{parse,internal}/**", "!$test"], deny: [{pkg: github.com/dejapanic/dejapanic/cluster, desc: it lies above}]}
        parse: {files: ["${base-path}/internal/**", "!$test"], deny: [{pkg: github.com/dejapanic/dejapanic/parse, desc: it lies above}]}
        pure:
          files: ["${base-path}/{parse,cluster,ingest/otlp,ingest/sentry,internal/redact}/**", "!$test"]
          deny:
            - {pkg: database/sql, desc: this package only computes}
            - {pkg: net/http, desc: this package only computes}
            - {pkg: os$, desc: this package only computes}
            - {pkg: os/exec, desc: this package only computes}
        no-http:
          files: ["${base-path}/{store,ingest,maintain}/**", "!$test"]
          deny: [{pkg: net/http, desc: HTTP belongs to web}]

formatters:
  enable: [gofmt]
