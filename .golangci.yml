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
    # Imports run one way. The layers are listed from the bottom up: the lower ones name all that they
    # may import of this module, and the upper ones what they may not.
    depguard:
      rules:
        leaves:
          files: ["**/internal/archive/*.go", "**/internal/copies/*.go", "**/internal/github/tracker/*.go", "**/internal/logline/*.go", "**/internal/logrecord/*.go", "**/internal/private/*.go", "**/internal/redact/*.go", "**/internal/statement/*.go", "**/internal/version/*.go", "**/migrations/*.go", "!$test"]
          list-mode: lax
          deny: &module [{pkg: github.com/dejapanic/dejapanic/, desc: it is not below this layer}]
        label:
          files: ["**/internal/label/*.go", "!$test"]
          list-mode: lax
          deny: *module
          allow:
            - github.com/dejapanic/dejapanic/internal/redact
        parse:
          files: ["**/internal/cut/*.go", "**/parse/*.go", "**/parse/**/*.go", "!$test"]
          list-mode: lax
          deny: *module
          allow:
            - github.com/dejapanic/dejapanic/internal/logline
            - github.com/dejapanic/dejapanic/internal/logrecord
            - github.com/dejapanic/dejapanic/internal/private
            - github.com/dejapanic/dejapanic/parse
        grouping:
          files: ["**/cluster/*.go", "**/cluster/**/*.go", "**/internal/api/wire/*.go", "**/internal/memindex/*.go", "**/internal/rule/*.go", "**/internal/source/*.go", "**/internal/symbol/*.go", "!$test"]
          list-mode: lax
          deny: *module
          allow:
            - github.com/dejapanic/dejapanic/cluster
            - github.com/dejapanic/dejapanic/internal/label
            - github.com/dejapanic/dejapanic/internal/redact
            - github.com/dejapanic/dejapanic/internal/statement
            - github.com/dejapanic/dejapanic/internal/symbol
            - github.com/dejapanic/dejapanic/internal/version
            - github.com/dejapanic/dejapanic/parse
        store:
          files: ["**/store/*.go", "!$test"]
          list-mode: lax
          deny: *module
          allow:
            - github.com/dejapanic/dejapanic/cluster
            - github.com/dejapanic/dejapanic/internal/github/tracker
            - github.com/dejapanic/dejapanic/internal/label
            - github.com/dejapanic/dejapanic/internal/private
            - github.com/dejapanic/dejapanic/internal/rule
            - github.com/dejapanic/dejapanic/internal/version
            - github.com/dejapanic/dejapanic/migrations
            - github.com/dejapanic/dejapanic/parse
        judging:
          files: ["**/internal/kept/*.go", "**/internal/phrase/*.go", "**/internal/triage/*.go", "!$test"]
          list-mode: lax
          deny: *module
          allow:
            - github.com/dejapanic/dejapanic/cluster
            - github.com/dejapanic/dejapanic/internal/github/tracker
            - github.com/dejapanic/dejapanic/internal/label
            - github.com/dejapanic/dejapanic/internal/logrecord
            - github.com/dejapanic/dejapanic/internal/version
            - github.com/dejapanic/dejapanic/parse
            - github.com/dejapanic/dejapanic/store
        maintain:
          files: ["**/internal/maintain/*.go", "!$test"]
          list-mode: lax
          deny: *module
          allow:
            - github.com/dejapanic/dejapanic/cluster
            - github.com/dejapanic/dejapanic/internal/github/tracker
            - github.com/dejapanic/dejapanic/internal/kept
            - github.com/dejapanic/dejapanic/internal/label
            - github.com/dejapanic/dejapanic/internal/redact
            - github.com/dejapanic/dejapanic/internal/rule
            - github.com/dejapanic/dejapanic/internal/triage
            - github.com/dejapanic/dejapanic/parse
            - github.com/dejapanic/dejapanic/store
        ingest:
          files: ["**/ingest/*.go", "!$test"]
          list-mode: lax
          deny: *module
          allow:
            - github.com/dejapanic/dejapanic/cluster
            - github.com/dejapanic/dejapanic/internal/kept
            - github.com/dejapanic/dejapanic/internal/label
            - github.com/dejapanic/dejapanic/internal/logrecord
            - github.com/dejapanic/dejapanic/internal/maintain
            - github.com/dejapanic/dejapanic/internal/private
            - github.com/dejapanic/dejapanic/internal/redact
            - github.com/dejapanic/dejapanic/internal/rule
            - github.com/dejapanic/dejapanic/internal/source$
            - github.com/dejapanic/dejapanic/internal/statement
            - github.com/dejapanic/dejapanic/internal/triage
            - github.com/dejapanic/dejapanic/internal/version
            - github.com/dejapanic/dejapanic/parse
            - github.com/dejapanic/dejapanic/store
        github-parts:
          files: ["**/internal/github/follow/*.go", "**/internal/github/issuetext/*.go", "**/internal/github/rest/*.go", "**/internal/github/writing/*.go", "!$test"]
          deny:
            - {pkg: github.com/dejapanic/dejapanic/internal/github$, desc: it lies above}
        services:
          files: ["**/internal/alert/*.go", "**/internal/auth/*.go", "**/internal/github/*.go", "**/internal/github/follow/*.go", "**/internal/github/issuetext/*.go", "**/internal/github/rest/*.go", "**/internal/github/writing/*.go", "**/internal/intake/*.go", "**/internal/intake/**/*.go", "**/internal/server/problem/*.go", "**/internal/server/upload/*.go", "**/internal/source/mirror/*.go", "!$test"]
          deny:
            - {pkg: github.com/dejapanic/dejapanic/internal/api$, desc: it lies above}
            - {pkg: github.com/dejapanic/dejapanic/internal/server$, desc: it lies above}
            - {pkg: github.com/dejapanic/dejapanic/internal/server/app, desc: it lies above}
            - {pkg: github.com/dejapanic/dejapanic/web, desc: it lies above}
        app:
          files: ["**/internal/server/app/*.go", "!$test"]
          deny:
            - {pkg: github.com/dejapanic/dejapanic/internal/api$, desc: it lies above}
            - {pkg: github.com/dejapanic/dejapanic/internal/server$, desc: it lies above}
            - {pkg: github.com/dejapanic/dejapanic/web, desc: it lies above}
        api:
          files: ["**/internal/api/*.go", "!$test"]
          deny:
            - {pkg: github.com/dejapanic/dejapanic/internal/server$, desc: it lies above}
            - {pkg: github.com/dejapanic/dejapanic/web, desc: the API and the pages share internal/server/app}
        web:
          files: ["**/web/*.go", "**/web/**/*.go", "!$test"]
          deny:
            - {pkg: github.com/dejapanic/dejapanic/internal/server$, desc: it lies above}
            - {pkg: github.com/dejapanic/dejapanic/internal/api$, desc: the API and the pages share internal/server/app}
        pure:
          files: ["**/parse/*.go", "**/parse/**/*.go", "**/cluster/*.go", "**/cluster/**/*.go", "**/internal/cut/*.go", "**/internal/intake/otlp/*.go", "**/internal/intake/sentry/*.go", "**/internal/redact/*.go", "**/internal/rule/*.go", "**/internal/triage/*.go", "!$test"]
          deny:
            - {pkg: database/sql, desc: this package only computes}
            - {pkg: net/http, desc: this package only computes}
            - {pkg: os$, desc: this package only computes}
            - {pkg: os/exec, desc: this package only computes}
        no-http:
          files: ["**/store/*.go", "**/ingest/*.go", "**/internal/maintain/*.go", "!$test"]
          deny:
            - {pkg: net/http, desc: HTTP belongs to the server}

formatters:
  enable: [gofmt]
