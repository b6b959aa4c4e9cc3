# The browser's three actions. Set SEARXNG_URL; a private one also needs the server's --allow-address.
#   toolcrib call researcher read_docs --arguments '{"url": "https://go.dev/doc/"}'
version: 1

tools:
  - name: read_docs
    description: Reads a page of the Go documentation.
    browser: { action: fetch, allow_domains: [go.dev] }
    controls:
      cache: { ttl: 10m, shared: true }

  - name: search_web
    browser:
      action: search
      search: { provider: searxng, url: "${SEARXNG_URL}" }

  # Rendering needs Chromium on the server's PATH.
  - name: read_product
    description: Takes the name, picture, tables and JSON-LD from a product's page.
    browser:
      action: extract
      render: true
      fields: { name: h1, picture: 'meta[property="og:image"]@content' }

agents:
  - { name: researcher, tools: [read_docs, search_web, read_product] }
