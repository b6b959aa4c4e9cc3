# The scenarios of revision 2025-11-25 that Toolcrib fails, and why. One that passes after all fails the test.
server:
  # Toolcrib serves only tools, and declares no other capability.
  - completion-complete
  - logging-set-level
  - tools-call-with-logging
  - resources-list
  - resources-read-text
  - resources-read-binary
  - resources-templates-read
  - resources-subscribe
  - resources-unsubscribe
  - prompts-list
  - prompts-get-simple
  - prompts-get-with-args
  - prompts-get-embedded-resource
  - prompts-get-with-image
  # In this revision a request to the client needs a session, and Toolcrib keeps none, so that any replica can answer.
  - tools-call-sampling
  - tools-call-elicitation
  - elicitation-sep1034-defaults
  - elicitation-sep1330-enums
  - server-sse-multiple-streams:server-sse-multiple-streams-session
client:
  # Toolcrib does not declare elicitation, as nobody is there to answer.
  - elicitation-sep1034-client-defaults
