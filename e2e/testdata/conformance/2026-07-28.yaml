# The scenarios of revision 2026-07-28 that Toolcrib fails, and why. One that passes after all fails the test.
server:
  # Toolcrib passes on no request for sampling or roots.
  - input-required-result-basic-sampling
  - input-required-result-basic-list-roots
  - input-required-result-multiple-input-requests
  - input-required-result-capability-check
  # These want to be told that the client must declare sampling, which would not help it.
  - server-stateless:sep-2575-server-rejects-undeclared-capability
  - server-stateless:sep-2575-missing-capability-http-400
client: []
