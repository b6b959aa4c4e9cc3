# The tools and the agent of `toolcrib demo`. To use them with a server of your own, set SHOP_URL
# and SHOP_TOKEN, run `toolcrib apply toolcrib.yaml`, and upload returns-policy.md to the knowledge base.
version: 1

toolboxes:
  - { name: products, description: What the shop sells }
  - { name: orders, description: The signed-in customer's orders }

tools:
  - name: search_products
    description: Searches the shop's products by name, and gives their prices and stock.
    toolbox: products
    examples: ["Do you sell kettles?", "How much is a mug?"]
    http:
      url: ${SHOP_URL}/products
      query:
        - { name: q, value: "{query}", description: Part of a product's name; leave out to list all, required: false }
    auth: { type: bearer, token: "${SHOP_TOKEN}" }
    controls:
      cache: { ttl: 30s, shared: true }
    widget: { icon: search, label: Product search, status: Searching the shop }

  # The customer comes from the caller's identity, so the model cannot ask for another's orders.
  - name: list_orders
    description: Lists the signed-in customer's orders, the latest first.
    toolbox: orders
    examples: ["What have I ordered?"]
    http:
      url: ${SHOP_URL}/customers/{{auth.user_id}}/orders
    auth: { type: bearer, token: "${SHOP_TOKEN}" }
    output:
      fields: [orders.id, orders.status, orders.placed_on, orders.total, orders.currency]
    widget: { icon: list, label: Orders, status: Looking up your orders }

  # The shop returns any order by its id; `require` keeps other customers' from the model.
  - name: get_order
    description: Gets one order of the signed-in customer, with its lines, status and refunds.
    toolbox: orders
    safety: sensitive_read
    examples: ["Where is my order?", "Has my parcel been sent?"]
    http:
      url: ${SHOP_URL}/orders/{order_id}
    input_schema:
      type: object
      properties:
        order_id: { type: string, description: "The order's id, such as ord_1001" }
    auth: { type: bearer, token: "${SHOP_TOKEN}" }
    output:
      require: result.customer_id == auth.user_id
      redact: [email, phone]
    widget: { icon: package, label: Order, status: Looking up your order }

  - name: refund_order
    description: Refunds part or all of one order of the signed-in customer.
    toolbox: orders
    safety: write_safe
    examples: [I want my money back, It arrived broken]
    http:
      method: POST
      url: ${SHOP_URL}/customers/{{auth.user_id}}/orders/{order_id}/refunds
      body: { amount: "{amount}", reason: "{reason}" }
    input_schema:
      type: object
      properties:
        order_id: { type: string, description: "The order's id, such as ord_1001" }
        amount: { type: number, exclusiveMinimum: 0, description: "In the order's currency, with at most two decimals" }
        reason: { type: string, description: Why the customer wants a refund }
      required: [order_id, amount]
    auth: { type: bearer, token: "${SHOP_TOKEN}" }
    controls:
      timeout: 10s
      # The order is read before the rules run, and again after an approval. Another customer's
      # order fails get_order's own check, so its refund is never sent.
      facts:
        - { name: order, tool: get_order, inputs: { order_id: args.order_id } }
      rules:
        - name: not_delivered
          when: facts.order.status != "delivered"
          then: deny
          reason: Only an order that has been delivered can be refunded
        - name: over_what_is_left
          when: args.amount > facts.order.refundable
          then: deny
          reason: The amount is more than what is left to refund of this order
        - { name: large, when: args.amount > 50, then: staff_approval, reason: Refunds over 50 need a member of staff }
      limits:
        # Many small refunds cannot slip under the rule.
        - { per: user, sum: args.amount, max: 200, window: 24h, then: staff_approval }
      cost: 0.02
      retry: { count: 3, initial_delay: 200ms, max_delay: 5s, backoff_factor: 2 }
      # The shop honours this header, so a refund may be sent again after a timeout or a crash.
      idempotency_header: Idempotency-Key
    widget: { icon: receipt, label: Refund, status: Sending your refund }

  - name: search_help
    description: Searches the shop's policies on returns, refunds and postage.
    examples: ["How long do I have to send it back?"]
    retriever: { knowledge_base: help, max_results: 3 }
    widget: { icon: book, label: Help, status: Reading our policies }

  - name: return_order
    type: workflow
    toolbox: orders
    examples: [I want to send my order back]
    widget: { icon: truck, label: Return, status: Arranging your return }

knowledge_bases:
  - { name: help, description: The shop's policies }

# Each step is a call with its tool's own controls, so a large refund pauses the workflow for staff.
workflows:
  - name: return_order
    description: Takes back a whole order that has been delivered, and refunds what is left of its price.
    input_schema:
      type: object
      properties:
        order_id: { type: string, description: "The order's id, such as ord_1001" }
        reason: { type: string, description: Why the customer returns it }
      required: [order_id]
    steps:
      - name: order
        tool: get_order
        inputs: { order_id: args.order_id }
      - name: refund
        tool: refund_order
        when: steps.order.status == "delivered" && steps.order.refundable > 0
        inputs: { order_id: args.order_id, amount: steps.order.refundable, reason: "args.?reason" }
    output: '{"returned": has(steps.refund), "order_status": steps.order.status, ?"refund": steps.?refund}'

agents:
  - name: support
    description: Answers the customers of a kitchenware shop.
    instructions: |
      You answer the customers of a small kitchenware shop. Be brief and friendly.
      Look up products and orders with your tools, and never guess a price or a status.
      Answer questions on returns from search_help, and name the source.
      Before a refund, make sure of the order and the amount.
    tools: [{ toolbox: products }, { toolbox: orders }, search_help]

# `toolcrib test toolcrib.yaml` runs these with no server. A change that breaks one is refused.
tests:
  - name: small_refund_goes_through
    agent: support
    tool: refund_order
    user: { id: cust_1 }
    arguments: { order_id: ord_1, amount: 20 }
    reads: &delivered
      - tool: get_order
        arguments: { order_id: ord_1 }
        result: { customer_id: cust_1, status: delivered, refundable: 300 }
    expect: allow
  - name: large_refund_needs_staff
    agent: support
    tool: refund_order
    user: { id: cust_1 }
    arguments: { order_id: ord_1, amount: 250 }
    reads: *delivered
    expect: staff_approval
    rules: [large]
  - name: no_more_than_was_paid
    agent: support
    tool: refund_order
    user: { id: cust_1 }
    arguments: { order_id: ord_1, amount: 300.01 }
    reads: *delivered
    expect: deny
    rules: [over_what_is_left, large]
  - name: not_for_another_customer
    agent: support
    tool: refund_order
    user: { id: cust_2 }
    arguments: { order_id: ord_1, amount: 20 }
    reads: *delivered
    expect: deny
  - name: not_before_delivery
    agent: support
    tool: refund_order
    user: { id: cust_1 }
    arguments: { order_id: ord_2, amount: 20 }
    reads:
      - tool: get_order
        arguments: { order_id: ord_2 }
        result: { customer_id: cust_1, status: shipped, refundable: 160 }
    expect: deny
    rules: [not_delivered]
