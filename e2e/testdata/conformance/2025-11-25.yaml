# The scenarios of revision 2025-11-25 that Toolcrib fails, and why. One that passes after all fails the test.
server:
  # Toolcrib passes on no request for sampling.
  - tools-call-sampling
client: []
