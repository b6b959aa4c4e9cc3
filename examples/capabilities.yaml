# An agent with no tools of its own that searches the web, reads pages and writes documents. Set SEARXNG_URL.
#   toolcrib call writer toolcrib_create_document --arguments '{"name": "notes", "format": "markdown", "content": "# Notes"}'
version: 1

agents:
  - name: writer
    instructions: Research the question, and hand over a short report with its sources.
    capabilities:
      web_search: true
      read_pages: true
      create_documents: true
      search: { provider: searxng, url: "${SEARXNG_URL}" }
