# What the SDKs' tests call. The upstream keeps each body that it gets under its user, for GET /sent/USER.
connections: [{name: mail, hosts: ["${PEER}"], auth: {type: bearer}}]
providers: [{name: scripted, type: openai_compatible, base_url: "${PEER}/v1"}]
mcp_servers: [{name: air, url: "${PEER}/mcp"}]
tools:
  - name: note
    description: Writes a memo.
    http: &send {method: POST, url: "${PEER}/sent/{{auth.user_id}}"}
    input_schema: &n {type: object, properties: {n: {type: number}}}
    controls: {rules: [{when: has(args.n) && args.n < 0, then: deny, reason: Not below zero}]}
  - {name: erase, description: Erases a file., http: *send, input_schema: *n, controls: {approval: user}}
  - {name: refund, description: Refunds an order., http: *send, input_schema: *n, controls: {approval: staff}}
  - {name: send_mail, http: *send, auth: {type: connection, name: mail, end_user: true}}
  - {name: hook, webhook: {url: "${PEER}/echo", secret: whsec_c2lnbmluZy1rZXktZm9yLXRlc3Rz}, input_schema: *n}
  - {name: lookup, function: {worker: crm}, read_only: true}
  - {name: double, function: {worker: crm}}
  - {name: pay, function: {worker: crm}, controls: {approval: staff}}
  - name: ship
    http: *send
    input_schema: *n
    controls:
      facts: [{name: order, tool: lookup, inputs: {n: args.n}}]
      rules: [{when: facts.order.blocked, then: deny, reason: Blocked}]
agents:
  - {name: a, tools: [note, erase, refund, send_mail, hook, lookup, double, pay, ship], model: {provider: scripted, name: m}}
  - {name: picky, tools: [note, erase, refund], selection: {mode: hybrid, max_tools: 1}}
  - {name: travel, tools: [{mcp_server: air}]}
