version: "2"

run:
  tests: true

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

linters:
  default: none
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errcheck
    - errorlint
    - gocheckcompilerdirectives
    - govet
    - ineffassign
    - nolintlint
    - rowserrcheck
    - sqlclosecheck
    - staticcheck
    - unconvert
    - unparam
    - unused
    - usestdlibvars
    - wastedassign
  settings:
    nolintlint:
      require-explanation: true
      require-specific: true
    rowserrcheck:
      packages: [github.com/jmoiron/sqlx]
    staticcheck:
      # ST1005 would refuse messages that begin with a name, such as PostgreSQL or Twilio.
      checks: [all, -ST1000, -ST1003, -ST1005, -ST1016, -ST1020, -ST1021, -ST1022, -QF1001, -QF1008]
    # Each folder under internal imports only itself and those below it, in this order:
    # cli, ops, desk, monthend, assure, intake, books, platform, value.
    # api and web stand between cli and ops. Tests and testkit may import anything.
    depguard:
      rules:
        product:
          files: ["$all", "!$test", "!${base-path}/internal/testkit/**"]
          deny:
            - pkg: github.com/hookledger/hookledger/internal/testkit
              desc: testkit is for tests and tools
        value:
          files: ["${base-path}/internal/value/**", "!$test"]
          list-mode: lax
          allow: [&value github.com/hookledger/hookledger/internal/value]
          deny: &above
            - pkg: github.com/hookledger/hookledger
              desc: it stands above this folder; see docs/contributing.md
        platform:
          files: ["${base-path}/internal/platform/**", "${base-path}/migrations/**", "!$test"]
          list-mode: lax
          allow: [*value, &platform github.com/hookledger/hookledger/internal/platform]
          deny: *above
        books:
          files: ["${base-path}/internal/books/**", "!$test"]
          list-mode: lax
          allow: [*value, *platform, &books github.com/hookledger/hookledger/internal/books]
          deny: *above
        intake:
          files: ["${base-path}/internal/intake/**", "!$test"]
          list-mode: lax
          allow: [*value, *platform, *books, &intake github.com/hookledger/hookledger/internal/intake]
          deny: *above
        assure:
          files: ["${base-path}/internal/assure/**", "!$test"]
          list-mode: lax
          allow: [*value, *platform, *books, *intake, &assure github.com/hookledger/hookledger/internal/assure]
          deny: *above
        monthend:
          files: ["${base-path}/internal/monthend/**", "!$test"]
          list-mode: lax
          allow: [*value, *platform, *books, *intake, *assure, &monthend github.com/hookledger/hookledger/internal/monthend]
          deny: *above
        desk:
          files: ["${base-path}/internal/desk/**", "!$test"]
          list-mode: lax
          allow: [*value, *platform, *books, *intake, *assure, *monthend, &desk github.com/hookledger/hookledger/internal/desk]
          deny: *above
        ops:
          files: ["${base-path}/internal/ops/**", "!$test"]
          list-mode: lax
          allow: [*value, *platform, *books, *intake, *assure, *monthend, *desk, github.com/hookledger/hookledger/internal/ops]
          deny: *above
        api:
          files: ["${base-path}/api/**", "!$test"]
          deny:
            - &cli
              pkg: github.com/hookledger/hookledger/internal/cli
              desc: cli wires everything, so only main imports it
            - &web
              pkg: github.com/hookledger/hookledger/web
              desc: only cli imports web; move what is shared into internal
            - pkg: github.com/hookledger/hookledger/views
              desc: views belong to the console
            - &driver
              pkg: github.com/lib/pq
              desc: SQL belongs to the packages under internal
        web:
          files: ["${base-path}/web/**", "!$test"]
          deny:
            - *cli
            - *driver
            - &api
              pkg: github.com/hookledger/hookledger/api
              desc: only cli imports api; move what is shared into internal
        views:
          files: ["${base-path}/views/**", "!$test"]
          deny:
            - *cli
            - *api
            - *web
            - *driver
            - pkg: github.com/jmoiron/sqlx
              desc: views only read the records that they are given
            - pkg: github.com/hookledger/hookledger/internal/platform/postgres
              desc: views only read the records that they are given
            - pkg: github.com/gin-gonic/gin
              desc: requests belong to web
        providers:
          files: ["$all", "!$test", "!${base-path}/internal/intake/provider/**", "!${base-path}/internal/testkit/**"]
          list-mode: lax
          allow:
            - github.com/hookledger/hookledger/internal/intake/provider/catalog
            - github.com/hookledger/hookledger/internal/intake/provider/payload
            # A mapping is stored, edited and changed outside its provider.
            - github.com/hookledger/hookledger/internal/intake/provider/custom
            # Notifications are signed in this format too.
            - github.com/hookledger/hookledger/internal/intake/provider/standard
          deny:
            - pkg: github.com/hookledger/hookledger/internal/intake/provider/
              desc: a provider is one package and one line in the catalog, so others know it only by its interface
        rules:
          files: ["${base-path}/internal/intake/rules/**"]
          deny:
            - {pkg: context, desc: &pure "the rules do no I/O, and every function that does takes a context"}
            - {pkg: github.com/hookledger/hookledger/internal/platform, desc: *pure}
  exclusions:
    # Generated templ code is checked for its imports alone.
    generated: disable
    presets: [std-error-handling]
    rules:
      - path: _templ\.go$
        linters: [copyloopvar, errcheck, errorlint, govet, ineffassign, nolintlint, staticcheck, unconvert, unparam, unused, usestdlibvars, wastedassign]
      # Its statements are kept for the life of the pool.
      - path: internal/platform/postgres/prepared\.go$
        linters: [sqlclosecheck]
      - path: _test\.go$
        linters: [unparam]

formatters:
  enable: [gofmt, goimports]
  exclusions:
    paths: ['_templ\.go$']
  settings:
    goimports:
      local-prefixes: [github.com/hookledger/hookledger]
