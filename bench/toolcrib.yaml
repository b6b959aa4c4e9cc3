version: 1
tools:
  - name: read
    description: A read that is only validated and recorded.
    http: &get {url: "${UPSTREAM}/orders/{order_id}"}
    input_schema: &input
      type: object
      properties: {order_id: {type: string}, amount: {type: number}}
      required: [order_id, amount]
    auth: &auth {type: bearer, token: the-upstream-token}

  - name: governed_read
    description: A read with a rule, a limit for each user and redaction.
    http: *get
    input_schema: *input
    auth: *auth
    controls: &controls
      rules: [{when: args.amount > 50, then: deny}]
      limits: [{per: user, max: 10000000, window: 1m}]
    output: &output {redact: [email, card]}

  - name: governed_write
    description: The same as a write, which is recorded before it is sent as well as after.
    http: {method: POST, url: "${UPSTREAM}/orders/{order_id}"}
    input_schema: *input
    auth: *auth
    controls: *controls
    output: *output

  - name: shared_write
    description: A governed write whose limit is the whole organisation's.
    http: &post {method: POST, url: "${UPSTREAM}/orders/{order_id}"}
    input_schema: *input
    auth: *auth
    controls:
      rules: [{when: args.amount > 50, then: deny}]
      limits: [&shared {per: organisation, max: 10000000, window: 1m}]
    output: *output

  - name: doubly_shared_write
    description: The same with a second limit that everyone shares.
    http: *post
    input_schema: *input
    auth: *auth
    controls:
      rules: [{when: args.amount > 50, then: deny}]
      limits: [*shared, {per: agent, sum: args.amount, max: 1000000000, window: 1h}]
    output: *output

  - name: paused
    description: A write that waits for staff.
    http: {method: POST, url: "${UPSTREAM}/orders/{order_id}"}
    input_schema: *input
    controls: {approval: staff}

agents:
  - {name: bench, tools: [read, governed_read, governed_write, shared_write, doubly_shared_write, paused]}

apps:
  - {name: bench, agent: bench, public_key: bench}
