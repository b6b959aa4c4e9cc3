# A knowledge base and the tool that searches it. Apply it, add a document, and ask:
#   curl -H "Authorization: Bearer $TOOLCRIB_API_KEY" -F file=@shop/returns-policy.md $TOOLCRIB_URL/api/v1/knowledge_bases/handbook/documents
#   toolcrib call librarian search_handbook --arguments '{"query": "Is return postage free?"}'
version: 1

knowledge_bases:
  - { name: handbook, description: Policies and manuals }

tools:
  - name: search_handbook
    description: Searches the company's policies and manuals. Name the source when you use a passage.
    retriever: { knowledge_base: handbook, max_results: 5 }

agents:
  - { name: librarian, tools: [search_handbook] }
