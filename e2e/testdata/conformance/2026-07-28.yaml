# The scenarios of revision 2026-07-28 that Toolcrib fails, and why. One that passes after all fails the test.
server:
  # Toolcrib serves only tools, and declares no other capability.
  - completion-complete
  - resources-list
  - resources-read-text
  - resources-read-binary
  - resources-templates-read
  - sep-2164-resource-not-found
  - prompts-list
  - prompts-get-simple
  - prompts-get-with-args
  - prompts-get-embedded-resource
  - prompts-get-with-image
  - input-required-result-non-tool-request
  - caching:sep-2549-prompts-list-caching-hints
  - caching:sep-2549-resources-list-caching-hints
  - caching:sep-2549-resources-templates-list-caching-hints
  # These script a tool's own questions. Toolcrib asks only for an approval or an account, never for sampling or roots.
  - input-required-result-basic-elicitation
  - input-required-result-basic-sampling
  - input-required-result-basic-list-roots
  - input-required-result-multiple-input-requests
  - input-required-result-multi-round
  - input-required-result-capability-check
  # This answers a question that was never asked, which must not approve a call.
  - input-required-result-ignore-extra-params:sep-2322-ignore-unexpected-params
  # No tool needs a capability: a client that cannot ask its user is given a link.
  - server-stateless:sep-2575-server-rejects-undeclared-capability
  - server-stateless:sep-2575-missing-capability-http-400
client: []
