name: stripe
title: Stripe
description: Customers, payments, subscriptions and refunds.
base_url: https://api.stripe.com
# Without this header, replies follow whichever version the account is set to.
headers: [{name: Stripe-Version, value: 2026-12-16.endive}]
sign_in:
  - title: API key
    help: A restricted key from Developers > API keys, with only the permissions that your tools need.
    auth: {type: bearer}

lookups:
  customer:
    http: {url: "/v1/customers?limit=100", query: [{name: starting_after, value: "{cursor}", required: false}]}
    items: data
    value: id
    label: name
    paging: last_value
    page_size: 100

actions:
  - name: find_customer
    title: Find a customer
    description: Finds Stripe customers by their exact email address, letter case included. The other Stripe tools need the id that it returns.
    safety: sensitive_read
    http: {url: /v1/customers, query: [{name: email}]}
    output: {fields: [has_more, data.id, data.name, data.email, data.created]}

  - name: list_payments
    title: List a customer's payments
    description: >-
      Lists a Stripe customer's payments, newest first, up to 30 at a time.
      Amounts are in the currency's smallest unit, so 1050 is 10.50 in dollars, and times are Unix seconds.
    safety: sensitive_read
    lookups: &customers {customer: customer}
    http:
      url: /v1/payment_intents
      paging: &paging {next: "result.has_more ? result.data[size(result.data) - 1].id : ''", parameter: starting_after, items: result.data, max_pages: 3}
    input_schema: &of_customer
      type: object
      properties:
        customer: {type: string, description: "The customer's id, which starts with cus_."}
        starting_after: {type: string, description: "The last id of the page before, when has_more is true."}
      required: [customer]
    output: {fields: [has_more, data.id, data.amount, data.amount_received, data.currency, data.status, data.description, data.created]}

  - name: list_invoices
    title: List a customer's invoices
    description: Lists a Stripe customer's invoices, newest first, with a link to each. Amounts are in the currency's smallest unit.
    safety: sensitive_read
    lookups: *customers
    http: {url: /v1/invoices, paging: *paging}
    input_schema: *of_customer
    output: {fields: [has_more, data.id, data.number, data.status, data.total, data.amount_remaining, data.currency, data.hosted_invoice_url, data.created]}

  - name: list_subscriptions
    title: List a customer's subscriptions
    description: Lists a Stripe customer's subscriptions that are not cancelled, with each one's price and the end of its current period.
    safety: sensitive_read
    lookups: *customers
    http: {url: /v1/subscriptions, paging: *paging}
    input_schema: *of_customer
    output:
      fields: [has_more, data.id, data.status, data.cancel_at_period_end, data.items.data.current_period_end, data.items.data.quantity,
        data.items.data.price.unit_amount, data.items.data.price.currency, data.items.data.price.recurring.interval]

  - name: create_refund
    title: Refund a payment
    description: Refunds all or part of a Stripe payment. It cannot be undone. Get the payment's id from list_payments.
    safety: write_sensitive
    http: {method: POST, url: /v1/refunds, body_format: form}
    input_schema:
      type: object
      properties:
        payment_intent: {type: string, description: "The payment's id, which starts with pi_."}
        # Stripe refunds everything when this is missing; a rule or a limit needs to see it.
        amount: {type: integer, minimum: 1, description: "In the currency's smallest unit, so 1050 is 10.50 in dollars."}
        reason: {type: string, enum: [requested_by_customer, duplicate]}
      required: [payment_intent, amount]
    controls: &repeatable {idempotency_header: Idempotency-Key}
    output: {fields: [id, amount, currency, status, failure_reason]}

  - name: cancel_subscription
    title: Cancel a subscription
    description: Cancels a Stripe subscription at the end of the period that is paid for. Nothing is refunded.
    safety: write_sensitive
    http: {method: POST, url: "/v1/subscriptions/{subscription}", body_format: form, body: {cancel_at_period_end: true}}
    input_schema: {type: object, properties: {subscription: {type: string, description: "The subscription's id, which starts with sub_."}}}
    controls: *repeatable
    output: {fields: [id, status, cancel_at_period_end, cancel_at]}
