openapi: 3.1.0
info: { title: Shop, version: "1" }
servers: [{ url: "http://127.0.0.1:8081" }]
security: [{ token: [] }]
components:
  securitySchemes:
    token: { type: http, scheme: bearer }
  parameters:
    customer: { name: customer_id, in: path, required: true, description: Such as cust_1, schema: { type: string } }
    order: { name: order_id, in: path, required: true, description: Such as ord_1001, schema: { type: string } }
paths:
  /products:
    get:
      operationId: search_products
      summary: Searches the products by name, and gives their prices and stock.
      parameters: [{ name: q, in: query, description: Part of a name, schema: { type: string } }]
  /customers/{customer_id}/orders:
    get:
      operationId: list_orders
      summary: Lists a customer's orders.
      parameters: [$ref: "#/components/parameters/customer"]
  /orders/{order_id}:
    get:
      operationId: get_order
      summary: Gets an order, with its lines, status and refunds.
      parameters: [$ref: "#/components/parameters/order"]
  /customers/{customer_id}/orders/{order_id}/refunds:
    post:
      operationId: refund_order
      summary: Refunds part or all of an order.
      parameters: [$ref: "#/components/parameters/customer", $ref: "#/components/parameters/order"]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              properties:
                amount: { type: number, exclusiveMinimum: 0 }
                reason: { type: string }
              required: [amount]
