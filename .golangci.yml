version: "2"
linters:
  default: standard
  enable:
    - bodyclose
    - depguard
    - errorlint
    - gocritic
    - misspell
    - nolintlint
    - revive
    - unconvert
    - unparam
  settings:
    errcheck:
      exclude-functions:
        - fmt.Fprintf
        - fmt.Fprintln
    depguard:
      # Each folder may import of ours only what it is allowed here. See docs/architecture.md.
      rules:
        codecs:
          files: ["${base-path}/codecs/**"]
          list-mode: lax
          allow: [github.com/seqdav/seqdav/codecs]
          deny:
            - {pkg: github.com/seqdav/seqdav/, desc: codecs imports nothing else of ours}
        auth:
          files: ["${base-path}/auth/**"]
          list-mode: lax
          allow: [github.com/seqdav/seqdav/auth]
          deny:
            - {pkg: github.com/seqdav/seqdav/, desc: auth imports nothing else of ours}
        fs:
          files: ["${base-path}/fs/**"]
          list-mode: lax
          allow: [github.com/seqdav/seqdav/fs, github.com/seqdav/seqdav/codecs]
          deny:
            - {pkg: github.com/seqdav/seqdav/, desc: fs imports only codecs}
        aggregator:
          files: ["${base-path}/aggregator/**"]
          list-mode: lax
          allow: [github.com/seqdav/seqdav/aggregator, github.com/seqdav/seqdav/fs, github.com/seqdav/seqdav/codecs]
          deny:
            - {pkg: github.com/seqdav/seqdav/, desc: aggregator imports only fs and codecs}
            - {pkg: net/http, desc: aggregator knows no HTTP}
        server:
          files: ["${base-path}/server/**"]
          list-mode: lax
          allow: [github.com/seqdav/seqdav/server, github.com/seqdav/seqdav/auth, github.com/seqdav/seqdav/aggregator, github.com/seqdav/seqdav/fs, github.com/seqdav/seqdav/codecs]
          deny:
            - {pkg: github.com/seqdav/seqdav/, desc: only cmd and internal wire the parts together}
  exclusions:
    rules:
      # What is only read, or is being thrown away, has nothing to lose.
      - linters: [errcheck]
        source: '^\s*defer .*(Close|RemoveAll)\('
formatters:
  enable:
    - gofmt
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
