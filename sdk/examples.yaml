# The agent of the examples in python/examples and typescript/examples. Their functions describe the inputs.
version: 1
tools:
  - {name: list_notes, function: {worker: notes}, read_only: true}
  - {name: delete_note, function: {worker: notes}, controls: {approval: user}}
agents:
  - {name: notes, tools: [list_notes, delete_note]}
