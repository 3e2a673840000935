version: "2"

run:
  timeout: 15m

linters:
  default: none
  enable:
    - depguard
    - errcheck
    - govet
    - ineffassign
    - staticcheck
    - unused
  exclusions:
    presets:
      - std-error-handling
  settings:
    staticcheck:
      checks: [all]
    # The import arrows of docs/reference/architecture.md. In lax mode an allowed prefix
    # beats a shorter denied one, and libraries are free unless denied.
    depguard:
      rules:
        wire:
          list-mode: lax
          files: ["${config-path}/wire/**", "!$test"]
          allow:
            - github.com/kafsim/kafsim/wire/internal/
          deny:
            - pkg: github.com/kafsim/kafsim
              desc: is not below this package
        config:
          list-mode: lax
          files: ["${config-path}/config/**", "!$test"]
          allow:
            - github.com/kafsim/kafsim/config
          deny:
            - pkg: github.com/kafsim/kafsim
              desc: is not below this package
        log-and-coordinators:
          list-mode: lax
          files: ["${config-path}/log/**", "${config-path}/coordinator/**", "!$test"]
          allow:
            - github.com/kafsim/kafsim/config$
            - github.com/kafsim/kafsim/wire
          deny:
            - pkg: github.com/kafsim/kafsim
              desc: is not below this package
        replication:
          list-mode: lax
          files: ["${config-path}/replication/**", "!$test"]
          allow:
            - github.com/kafsim/kafsim/config$
            - github.com/kafsim/kafsim/log
            - github.com/kafsim/kafsim/wire
          deny:
            - pkg: github.com/kafsim/kafsim
              desc: is not below this package
        broker:
          list-mode: lax
          files: ["${config-path}/broker/*.go", "${config-path}/broker/internal/**", "!$test"]
          allow:
            - github.com/kafsim/kafsim/broker/internal/
            - github.com/kafsim/kafsim/config$
            - github.com/kafsim/kafsim/coordinator/
            - github.com/kafsim/kafsim/log
            - github.com/kafsim/kafsim/replication
            - github.com/kafsim/kafsim/wire
          deny:
            - pkg: github.com/kafsim/kafsim
              desc: is not below this package
        beside-the-core:
          list-mode: lax
          files: ["${config-path}/broker/internal/cleaner/**", "${config-path}/broker/internal/fetchsession/**", "!$test"]
          allow:
            - github.com/kafsim/kafsim/broker/internal/sorting$
            - github.com/kafsim/kafsim/broker/internal/jobs$
            - github.com/kafsim/kafsim/broker/internal/timers$
            - github.com/kafsim/kafsim/config$
            - github.com/kafsim/kafsim/log$
            - github.com/kafsim/kafsim/replication$
            - github.com/kafsim/kafsim/wire$
          deny:
            - pkg: github.com/kafsim/kafsim
              desc: is not below this package
        streams:
          list-mode: lax
          files: ["${config-path}/broker/internal/streams/**", "!$test"]
          allow:
            - github.com/kafsim/kafsim/broker/internal/sorting$
            - github.com/kafsim/kafsim/broker/internal/timers$
            - github.com/kafsim/kafsim/coordinator/group$
            - github.com/kafsim/kafsim/wire$
          deny:
            - pkg: github.com/kafsim/kafsim
              desc: is not below this package
        statelog:
          list-mode: lax
          files: ["${config-path}/broker/internal/statelog/**", "!$test"]
          allow:
            - github.com/kafsim/kafsim/log$
            - github.com/kafsim/kafsim/replication$
            - github.com/kafsim/kafsim/wire$
          deny:
            - pkg: github.com/kafsim/kafsim
              desc: is not below this package
        search:
          list-mode: lax
          files: ["${config-path}/broker/internal/search/**", "!$test"]
          allow:
            - github.com/kafsim/kafsim/broker/internal/sorting$
            - github.com/kafsim/kafsim/config$
          deny:
            - pkg: github.com/kafsim/kafsim
              desc: is not below this package
        on-top-of-broker:
          list-mode: lax
          files: ["${config-path}/broker/brokertest/**", "${config-path}/broker/httpapi/*.go", "!$test"]
          allow:
            - github.com/kafsim/kafsim/broker/internal/sorting$
            - github.com/kafsim/kafsim/broker$
            - github.com/kafsim/kafsim/broker/explore$
            - github.com/kafsim/kafsim/broker/httpapi/internal/
            - github.com/kafsim/kafsim/broker/internal/inflight$
            - github.com/kafsim/kafsim/broker/internal/panics$
            - github.com/kafsim/kafsim/broker/registry$
            - github.com/kafsim/kafsim/config$
          deny:
            - pkg: github.com/kafsim/kafsim
              desc: is not below this package
        embedded:
          list-mode: lax
          files: ["${config-path}/broker/brokertest/**", "${config-path}/broker/explore/**", "!$test"]
          deny:
            - pkg: github.com/kafsim/kafsim/broker/registry
              desc: would be linked into every program that embeds a cluster
        registry-internals:
          list-mode: lax
          files: ["${config-path}/broker/registry/internal/**", "!$test"]
          allow:
            - github.com/kafsim/kafsim/broker/internal/sorting$
            - github.com/kafsim/kafsim/broker/registry/internal/
          deny:
            - pkg: github.com/kafsim/kafsim
              desc: only package registry knows the cluster
        command:
          list-mode: lax
          files: ["${config-path}/cmd/**", "!$test"]
          allow:
            - github.com/kafsim/kafsim/broker$
            - github.com/kafsim/kafsim/broker/explore$
            - github.com/kafsim/kafsim/broker/httpapi
            - github.com/kafsim/kafsim/broker/registry$
            - github.com/kafsim/kafsim/cmd/
            - github.com/kafsim/kafsim/config
          deny:
            - pkg: github.com/kafsim/kafsim
              desc: is not below this package

formatters:
  enable:
    - gofmt

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
