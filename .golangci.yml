version: "2"

run:
  allow-parallel-runners: true

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/toolcrib/toolcrib]

linters:
  default: standard
  enable: [depguard, errorlint, forbidigo, gocritic, misspell, nolintlint, revive, unconvert, unparam]
  settings:
    misspell:
      locale: UK
      # Identifiers and wire formats keep their own spelling.
      mode: restricted

    errcheck:
      exclude-functions:
        - (io.Closer).Close
        - (io.ReadCloser).Close
        - (*database/sql.Rows).Close
        - (*net/http.Server).Close

    forbidigo:
      analyze-types: true
      forbid:
        - pattern: ^http\.(Client|Transport|DefaultClient|DefaultTransport|Get|Head|Post|PostForm)$
          pkg: ^net/http$
          msg: requests leave only through the guarded client of internal/outbound
        - pattern: ^(net|tls)\.Dial\w*$
          msg: connections are made only by internal/outbound

    # Imports point down: cli → server → front → run → pipeline → notify → records → source → auth → catalog → the rest.
    depguard:
      rules:
        services:
          files: ["**/internal/{front,run,pipeline,notify,records,source,auth,catalog,tooltype,control,tool,mcp,model,store,outbound,telemetry,util}/**", "!$test"]
          deny:
            - {pkg: github.com/toolcrib/toolcrib/internal/cli, desc: only main runs the command line}
            - {pkg: github.com/toolcrib/toolcrib/internal/server, desc: only the command line starts a server}
            - {pkg: github.com/toolcrib/toolcrib/internal/model/providers, desc: the server hands out model clients}
        below-front:
          files: ["**/internal/{run,pipeline,notify,records,source,auth,catalog,tooltype,control,tool,mcp,model,store,outbound,telemetry,util}/**", "!$test"]
          deny:
            - {pkg: github.com/toolcrib/toolcrib/internal/front, desc: no service depends on a front door}
        below-run:
          files: ["**/internal/{pipeline,notify,records,source,auth,catalog,tooltype,control,tool,mcp,model,store,outbound,telemetry,util}/**", "!$test"]
          deny:
            - {pkg: github.com/toolcrib/toolcrib/internal/run, desc: imports point down}
        below-pipeline:
          files: ["**/internal/{notify,records,source,auth,catalog,tooltype,control,tool,mcp,model,store,outbound,telemetry,util}/**", "!$test"]
          deny:
            - {pkg: github.com/toolcrib/toolcrib/internal/pipeline, desc: imports point down}
        below-records:
          files: ["**/internal/{source,auth,catalog,tooltype,control,tool,mcp,model,store,outbound,telemetry,util}/**", "!$test"]
          deny:
            - {pkg: github.com/toolcrib/toolcrib/internal/notify, desc: imports point down}
            - {pkg: github.com/toolcrib/toolcrib/internal/records, desc: imports point down}
        below-catalog:
          files: ["**/internal/{tooltype,control,tool,mcp,model,store,outbound,telemetry,util}/**", "!$test"]
          deny:
            - {pkg: github.com/toolcrib/toolcrib/internal/catalog, desc: imports point down}
            - {pkg: github.com/toolcrib/toolcrib/internal/source, desc: imports point down}
            - {pkg: github.com/toolcrib/toolcrib/internal/auth, desc: imports point down}
        tool-types:
          files: ["**/internal/tooltype/**", "!$test"]
          deny:
            - {pkg: github.com/toolcrib/toolcrib/internal/store, desc: a tool type knows nothing of the record}
        tool:
          files: ["**/internal/tool/*.go", "!$test"]
          list-mode: lax
          allow: [github.com/toolcrib/toolcrib/internal/util]
          deny:
            - {pkg: github.com/toolcrib/toolcrib, desc: the other packages build on tool}
            - {pkg: net/http, desc: tool does no I/O}
            - {pkg: database/sql, desc: tool does no I/O}
        util:
          files: ["**/internal/util/**", "!$test"]
          list-mode: lax
          allow: [github.com/toolcrib/toolcrib/internal/util]
          deny:
            - {pkg: github.com/toolcrib/toolcrib, desc: a utility knows nothing of the product}
        provider-sdks:
          deny:
            - {pkg: github.com/openai/openai-go, desc: it would double the build; only internal/model/sdkcheck has it}
            - {pkg: github.com/anthropics/anthropic-sdk-go, desc: it would double the build; only internal/model/sdkcheck has it}
            - {pkg: google.golang.org/genai, desc: it would double the build; only internal/model/sdkcheck has it}
        stand-ins:
          files: ["!$test", "!**/*test/**"]
          deny:
            - {pkg: github.com/toolcrib/toolcrib/internal/model/modeltest, desc: for tests only}
            - {pkg: github.com/toolcrib/toolcrib/internal/store/storetest, desc: for tests only}

  exclusions:
    paths: [node_modules]
    rules:
      - linters: [forbidigo]
        path: (_test\.go$|^internal/(outbound|cli)/|^bench/|^client/|^examples/)
      # Any package may be handed the guarded client, and copy it.
      - linters: [forbidigo]
        source: \*http\.Client\b
      # An interface fixes these signatures, which the linter does not see through a type parameter.
      - linters: [unparam]
        path: ^internal/tool/
        text: \)\.(check|address) - result
      # These methods are documented by the interfaces that they implement.
      - linters: [revive]
        text: exported method \S+\.(Error|Unwrap|String) should have comment
