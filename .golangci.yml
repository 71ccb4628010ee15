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
          files: ["**/internal/{label,ownership,engine,alert}/**", "!**/internal/engine/remedy/**", "!$test"]
          # Each entry is a prefix: "net" covers net/http, and "log" covers log/slog.
          list-mode: lax
          allow: [net/url]
          deny:
            - { pkg: os, desc: pure code takes values in and returns values }
            - { pkg: io, desc: pure code takes values in and returns values }
            - { pkg: net, desc: pure code takes values in and returns values }
            - { pkg: log, desc: return a reason and let the caller log it }
            - { pkg: github.com/driftsentinel/drift-sentinel/internal/support/clock, desc: the caller passes the time in }
        product:
          files: ["$all", "!**/internal/testkit/**", "!$test"]
          deny:
            - { pkg: github.com/driftsentinel/drift-sentinel/internal/testkit, desc: it is for tests and benchmarks only }
        through-interfaces:
          files: ["**/internal/{usecase,service,store}/**", "!$test"]
          deny:
            - { pkg: github.com/driftsentinel/drift-sentinel/internal/adapter, desc: take an interface and let app wire it }
            - { pkg: github.com/driftsentinel/drift-sentinel/internal/store/firestore, desc: take an interface and let app wire it }
            - { pkg: github.com/driftsentinel/drift-sentinel/internal/store/sqlite, desc: take an interface and let app wire it }
        # The layers, from the top. Each rule keeps all that is below one layer from importing it.
        below-front:
          files: ["**/internal/{usecase,service,store,adapter,parse,alert,engine,policy,catalog,ownership,label,support}/**", "!$test"]
          deny:
            - { pkg: github.com/driftsentinel/drift-sentinel/internal/cli, desc: it is in a higher layer }
            - { pkg: github.com/driftsentinel/drift-sentinel/internal/app, desc: it is in a higher layer }
        below-use-cases:
          files: ["**/internal/{service,store,adapter,parse,alert,engine,policy,catalog,ownership,label,support}/**", "!$test"]
          deny:
            - { pkg: github.com/driftsentinel/drift-sentinel/internal/usecase, desc: it is in a higher layer }
        below-services:
          files: ["**/internal/{store,adapter,parse,alert,engine,policy,catalog,ownership,label,support}/**", "!$test"]
          deny:
            - { pkg: github.com/driftsentinel/drift-sentinel/internal/service, desc: it is in a higher layer }
        below-store:
          files: ["**/internal/{adapter,parse,alert,engine,policy,catalog,ownership,label,support}/**", "!$test"]
          deny:
            - { pkg: github.com/driftsentinel/drift-sentinel/internal/store, desc: it is in a higher layer }
        below-adapters:
          files: ["**/internal/{parse,alert,engine,policy,catalog,ownership,label,support}/**", "!$test"]
          deny:
            - { pkg: github.com/driftsentinel/drift-sentinel/internal/adapter, desc: it is in a higher layer }
        below-parsers:
          files: ["**/internal/{alert,engine,policy,catalog,ownership,label,support}/**", "!$test"]
          deny:
            - { pkg: github.com/driftsentinel/drift-sentinel/internal/parse, desc: it is in a higher layer }
        below-rules:
          files: ["**/internal/{policy,catalog,ownership,label,support}/**", "!$test"]
          deny:
            - { pkg: github.com/driftsentinel/drift-sentinel/internal/alert, desc: it is in a higher layer }
            - { pkg: github.com/driftsentinel/drift-sentinel/internal/engine, desc: it is in a higher layer }
        below-facts:
          files: ["**/internal/{ownership,label,support}/**", "!$test"]
          deny:
            - { pkg: github.com/driftsentinel/drift-sentinel/internal/policy, desc: it is in a higher layer }
            - { pkg: github.com/driftsentinel/drift-sentinel/internal/catalog, desc: it is in a higher layer }
        below-model:
          files: ["**/internal/support/**", "!$test"]
          deny:
            - { pkg: github.com/driftsentinel/drift-sentinel/internal/ownership, desc: it is in a higher layer }
            - { pkg: github.com/driftsentinel/drift-sentinel/internal/label, desc: it is in a higher layer }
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
