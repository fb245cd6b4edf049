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
    # Imports run one way: cli -> api, web -> the rest of internal, and web -> views.
    # apptest, bench and chaos drive the whole program, so they stand beside main.
    depguard:
      rules:
        domain:
          files:
            - "${base-path}/internal/**"
            - "${base-path}/migrations/**"
            - "!${base-path}/internal/cli/**"
            - "!${base-path}/internal/apptest/**"
            - "!${base-path}/internal/bench/**"
            - "!${base-path}/internal/chaos/**"
            - "!$test"
          deny:
            - &cli
              pkg: github.com/hookledger/hookledger/internal/cli
              desc: cli wires everything, so only main imports it
            - &api
              pkg: github.com/hookledger/hookledger/api
              desc: only cli imports api; move what is shared into internal
            - &web
              pkg: github.com/hookledger/hookledger/web
              desc: only cli imports web; move what is shared into internal
            - &views
              pkg: github.com/hookledger/hookledger/views
              desc: views belong to the console
        api:
          files: ["${base-path}/api/**", "!$test"]
          deny:
            - *cli
            - *web
            - *views
            - &driver
              pkg: github.com/lib/pq
              desc: SQL belongs to the packages under internal
        web:
          files: ["${base-path}/web/**", "!$test"]
          deny: [*cli, *api, *driver]
        views:
          files: ["${base-path}/views/**", "!$test"]
          deny:
            - *cli
            - *api
            - *web
            - *driver
            - pkg: github.com/jmoiron/sqlx
              desc: views only read the records that they are given
            - pkg: github.com/hookledger/hookledger/internal/postgres
              desc: views only read the records that they are given
            - pkg: github.com/gin-gonic/gin
              desc: requests belong to web
        intake:
          files: ["${base-path}/internal/intake/**", "!$test"]
          deny:
            - pkg: github.com/hookledger/hookledger/internal/provider/
              desc: intake knows providers only by their interface
  exclusions:
    # Generated templ code is checked for its imports alone.
    generated: disable
    presets: [std-error-handling]
    rules:
      - path: _templ\.go$
        linters: [copyloopvar, errcheck, errorlint, govet, ineffassign, nolintlint, staticcheck, unconvert, unparam, unused, usestdlibvars, wastedassign]
      # Its statements are kept for the life of the pool.
      - path: internal/postgres/prepared\.go$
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
