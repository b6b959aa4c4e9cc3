# A Shopify store's actions, and a chat for its storefront. Set SHOPIFY_STORE, such as
# https://acme.myshopify.com, and the SHOPIFY_CLIENT_ID and SHOPIFY_CLIENT_SECRET of an app installed on it.
#   toolcrib call shop_assistant find_products --arguments '{"query": "kettle"}'
version: 1

connections:
  - name: shopify
    app: shopify
    hosts: ["${SHOPIFY_STORE}"]
    auth:
      type: oauth2
      token_url: ${SHOPIFY_STORE}/admin/oauth/access_token
      client_id: ${SHOPIFY_CLIENT_ID}
      client_secret: ${SHOPIFY_CLIENT_SECRET}
      secret_in_body: true

tools:
  - name: find_products
    toolbox: store
    shopify: { action: search_products, store: "${SHOPIFY_STORE}" }
    auth: &store { type: connection, name: shopify }
  - name: find_order
    toolbox: store
    shopify: { action: look_up_order, store: "${SHOPIFY_STORE}" }
    auth: *store
    controls:
      limits: [{ per: user, max: 20, window: 1h }]

  # The widget answers these in the shopper's page.
  - { name: view_cart, toolbox: store, shopify: { action: view_cart } }
  - { name: put_in_cart, toolbox: store, shopify: { action: add_to_cart } }
  - { name: change_cart, toolbox: store, shopify: { action: change_cart } }

agents:
  - { name: shop_assistant, tools: [{ toolbox: store }] }

apps:
  - { name: shopify_storefront, agent: shop_assistant, origins: ["${SHOPIFY_STORE}"] }
