version: "2"

run:
  timeout: 20m
  tests: true
  build-tags: [shared]

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - gocritic
    - misspell # with no locale, it takes British and American spellings alike
    - nilerr
    - revive
    - unconvert
    - unparam
    - usestdlibvars
  settings:
    depguard:
      rules:
        pure:
          files: ["**/internal/{label,ownership,evidence,engine,wire,alert}/**", "!$test"]
          # Each entry is a prefix: "net" covers net/http, and "log" covers log/slog.
          deny:
            - { pkg: os, desc: pure code takes values in and returns values }
            - { pkg: io, desc: pure code takes values in and returns values }
            - { pkg: net, desc: pure code takes values in and returns values }
            - { pkg: log, desc: return a reason and let the caller log it }
            - { pkg: github.com/driftsentinel/drift-sentinel/internal/clock, desc: the caller passes the time in }
        product:
          files: ["$all", "!**/internal/testkit/**", "!$test"]
          deny:
            - { pkg: github.com/driftsentinel/drift-sentinel/internal/testkit, desc: it is for tests and benchmarks only }
        # The layers of docs/architecture.md, from the top. Each rule keeps one layer from all those below it.
        below-front:
          files: ["**/internal/{label,ownership,evidence,policy,catalog,alert,wire,engine,iac,feed,input,statefile,estate,store,stacks,settings,projectids,health,records,jobs,outbox,stacksync,scan,check,query,events,liveread,admin,backup,heartbeat,sentinel,notify,gcp,hosted}/**", "!$test"]
          deny:
            - { pkg: github.com/driftsentinel/drift-sentinel/internal/cli$, desc: it is in a higher layer }
            - { pkg: github.com/driftsentinel/drift-sentinel/internal/push, desc: it is in a higher layer }
            - { pkg: github.com/driftsentinel/drift-sentinel/internal/report, desc: it is in a higher layer }
            - { pkg: github.com/driftsentinel/drift-sentinel/internal/doctor, desc: it is in a higher layer }
            - { pkg: github.com/driftsentinel/drift-sentinel/internal/apply, desc: it is in a higher layer }
            - { pkg: github.com/driftsentinel/drift-sentinel/internal/app$, desc: it is in a higher layer }
        without-adapters:
          files: ["**/internal/{label,ownership,evidence,policy,catalog,alert,wire,engine,iac,feed,input,statefile,estate,store,stacks,settings,projectids,health,records,jobs,outbox,stacksync,scan,check,query,events,liveread,admin,backup,heartbeat,sentinel}/**", "!$test"]
          deny:
            - { pkg: github.com/driftsentinel/drift-sentinel/internal/notify, desc: take an interface and let app wire it }
            - { pkg: github.com/driftsentinel/drift-sentinel/internal/hosted, desc: take an interface and let app wire it }
            - { pkg: github.com/driftsentinel/drift-sentinel/internal/gcp, desc: take an interface and let app wire it }
            - { pkg: github.com/driftsentinel/drift-sentinel/internal/store/firestore, desc: take an interface and let app wire it }
            - { pkg: github.com/driftsentinel/drift-sentinel/internal/store/sqlite, desc: take an interface and let app wire it }
        below-dispatch:
          files: ["**/internal/{label,ownership,evidence,policy,catalog,alert,wire,engine,iac,feed,input,statefile,estate,store,stacks,settings,projectids,health,records,jobs,outbox,stacksync,scan,check,query,events,liveread,admin,backup,heartbeat,notify,gcp,hosted}/**", "!$test"]
          deny:
            - { pkg: github.com/driftsentinel/drift-sentinel/internal/sentinel, desc: it is in a higher layer }
        below-use-cases:
          files: ["**/internal/{label,ownership,evidence,policy,catalog,alert,wire,engine,iac,feed,input,statefile,estate,store,stacks,settings,projectids,health,records,jobs,outbox,notify,gcp,hosted}/**", "!$test"]
          deny:
            - { pkg: github.com/driftsentinel/drift-sentinel/internal/stacksync, desc: it is in a higher layer }
            - { pkg: github.com/driftsentinel/drift-sentinel/internal/scan, desc: it is in a higher layer }
            - { pkg: github.com/driftsentinel/drift-sentinel/internal/check, desc: it is in a higher layer }
            - { pkg: github.com/driftsentinel/drift-sentinel/internal/query, desc: it is in a higher layer }
            - { pkg: github.com/driftsentinel/drift-sentinel/internal/events, desc: it is in a higher layer }
            - { pkg: github.com/driftsentinel/drift-sentinel/internal/liveread, desc: it is in a higher layer }
            - { pkg: github.com/driftsentinel/drift-sentinel/internal/admin, desc: it is in a higher layer }
            - { pkg: github.com/driftsentinel/drift-sentinel/internal/backup, desc: it is in a higher layer }
            - { pkg: github.com/driftsentinel/drift-sentinel/internal/heartbeat, desc: it is in a higher layer }
        below-services:
          files: ["**/internal/{label,ownership,evidence,policy,catalog,alert,wire,engine,iac,feed,input,statefile,estate,store,stacks,settings,projectids,health,notify,gcp,hosted}/**", "!$test"]
          deny:
            - { pkg: github.com/driftsentinel/drift-sentinel/internal/records, desc: it is in a higher layer }
            - { pkg: github.com/driftsentinel/drift-sentinel/internal/jobs, desc: it is in a higher layer }
            - { pkg: github.com/driftsentinel/drift-sentinel/internal/outbox, desc: it is in a higher layer }
        below-stored-things:
          files: ["**/internal/{label,ownership,evidence,policy,catalog,alert,wire,engine,iac,feed,input,statefile,estate,store,notify,gcp,hosted}/**", "!$test"]
          deny:
            - { pkg: github.com/driftsentinel/drift-sentinel/internal/stacks, desc: it is in a higher layer }
            - { pkg: github.com/driftsentinel/drift-sentinel/internal/settings, desc: it is in a higher layer }
            - { pkg: github.com/driftsentinel/drift-sentinel/internal/projectids, desc: it is in a higher layer }
            - { pkg: github.com/driftsentinel/drift-sentinel/internal/health, desc: it is in a higher layer }
        below-store:
          files: ["**/internal/{label,ownership,evidence,policy,catalog,alert,wire,engine,iac,feed,input,statefile,estate}/**", "!$test"]
          deny:
            - { pkg: github.com/driftsentinel/drift-sentinel/internal/store, desc: it is in a higher layer }
        below-readers:
          files: ["**/internal/{label,ownership,evidence,policy,catalog,alert,wire,engine}/**", "!$test"]
          deny:
            - { pkg: github.com/driftsentinel/drift-sentinel/internal/iac, desc: it is in a higher layer }
            - { pkg: github.com/driftsentinel/drift-sentinel/internal/feed, desc: it is in a higher layer }
            - { pkg: github.com/driftsentinel/drift-sentinel/internal/input, desc: it is in a higher layer }
            - { pkg: github.com/driftsentinel/drift-sentinel/internal/statefile, desc: it is in a higher layer }
            - { pkg: github.com/driftsentinel/drift-sentinel/internal/estate, desc: it is in a higher layer }
        below-rules:
          files: ["**/internal/{label,ownership,evidence,policy,catalog}/**", "!$test"]
          deny:
            - { pkg: github.com/driftsentinel/drift-sentinel/internal/alert, desc: it is in a higher layer }
            - { pkg: github.com/driftsentinel/drift-sentinel/internal/wire, desc: it is in a higher layer }
            - { pkg: github.com/driftsentinel/drift-sentinel/internal/engine, desc: it is in a higher layer }
        below-facts:
          files: ["**/internal/{label,ownership,evidence}/**", "!$test"]
          deny:
            - { pkg: github.com/driftsentinel/drift-sentinel/internal/policy, desc: it is in a higher layer }
            - { pkg: github.com/driftsentinel/drift-sentinel/internal/catalog, desc: it is in a higher layer }
    revive:
      rules:
        - name: context-as-argument
          arguments: [{ allowTypesBefore: "*testing.T,testing.TB" }]
        - name: context-keys-type
        - name: dot-imports
        - name: error-naming
        - name: error-return
        - name: error-strings
        - name: errorf
        - name: exported
        - name: indent-error-flow
        - name: package-comments
        - name: range
        - name: receiver-naming
        - name: superfluous-else
        - name: time-naming
        - name: unreachable-code
        - name: var-declaration
        - name: var-naming
  exclusions:
    presets:
      - std-error-handling
    rules:
      # go-json-experiment has the tag option "embed", which staticcheck does not know yet.
      - { linters: [staticcheck], text: "SA5008.*`embed`" }

formatters:
  enable:
    - gofmt
    - goimports
  settings:
    goimports:
      local-prefixes:
        - github.com/driftsentinel/drift-sentinel

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
