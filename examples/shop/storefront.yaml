# The chat on the demo's storefront, and the two tools that act in its page. Apply it after
# toolcrib.yaml, with SHOP_URL and SHOP_APP_SECRET set.
version: 1

tools:
  - name: add_to_cart
    description: Puts a product in the cart on the customer's page. Find its sku with search_products first.
    toolbox: page
    examples: ["I'll take two mugs"]
    event: { name: add_to_cart, mode: wait, wait: 20s }
    input_schema:
      type: object
      properties:
        sku: { type: string }
        quantity: { type: integer, minimum: 1, maximum: 20 }
      required: [sku, quantity]
    widget: { icon: cart, label: Cart, status: Adding it to your cart }

  - name: book_demo
    description: Opens a calendar on the customer's page, in which they pick a time for a brewing demonstration.
    toolbox: page
    examples: ["Can someone show me how it works?"]
    event: { name: book_demo, mode: async, wait: 10m }
    input_schema:
      type: object
      properties:
        topic: { type: string, description: What the customer wants to be shown }
    widget: { icon: calendar, label: Booking, status: Opening the calendar }

apps:
  - name: storefront
    agent: support
    public_key: pk_demo_storefront
    secret: ${SHOP_APP_SECRET}
    origins: ["${SHOP_URL}"]
    tools: [{ toolbox: page }]
    appearance:
      title: Ask the shop
      greeting: Hello! Ask about an order, have me fill your cart, or book a brewing demonstration.
      accent: "#9a3412"
