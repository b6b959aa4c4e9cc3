name: notion
title: Notion
description: Pages and databases.
base_url: https://api.notion.com
headers: [{name: Notion-Version, value: "2026-03-11"}]
sign_in:
  - title: Integration token
    help: Create an internal integration, copy its token, and share with it the pages that the agent may see.
    auth: {type: bearer}

lookups:
  data_source:
    http: {method: POST, url: /v1/search, body: {filter: {property: object, value: data_source}, start_cursor: "{cursor}"}}
    input_schema: &optional_cursor {type: object, properties: {cursor: {type: string}}}
    items: results
    value: id
    label: title.plain_text
    next: next_cursor
  page:
    http: {method: POST, url: /v1/search, body: {filter: {property: object, value: page}, start_cursor: "{cursor}"}}
    input_schema: *optional_cursor
    items: results
    value: id
    label: properties.@any.title.plain_text
    next: next_cursor

actions:
  - name: search
    title: Search
    description: >-
      Finds Notion pages and data sources (the tables of databases) by words of their title; it does not search their text.
      Read a page with read_page.
    safety: safe_read
    untrusted: true
    http:
      method: POST
      url: /v1/search
      body: {query: "{query}", page_size: 20, start_cursor: "{start_cursor}"}
      paging: &paging {next: result.next_cursor, parameter: start_cursor, items: result.results, max_pages: 2}
    input_schema:
      type: object
      properties: {query: {type: string}, start_cursor: &cursor {type: string, description: The next_cursor of the page before.}}
      required: [query]
    output:
      fields: [next_cursor, results.object, results.id, results.url, results.last_edited_time,
        results.title.plain_text, results.properties.@any.title.plain_text]

  - name: read_page
    title: Read a page
    description: Reads the content of a Notion page as Markdown.
    safety: safe_read
    untrusted: true
    lookups: &pages {page_id: page}
    http: {url: "/v1/pages/{page_id}/markdown"}
    input_schema: {type: object, properties: {page_id: &page {type: string, description: "The page's id, from search."}}}
    output: {fields: [markdown, truncated]}

  - name: query_data_source
    title: Query a database
    description: Lists the rows of a Notion data source with their properties, up to 20 at a time, filtered and sorted if you ask.
    safety: safe_read
    untrusted: true
    lookups: {data_source_id: data_source}
    http:
      method: POST
      url: /v1/data_sources/{data_source_id}/query
      body: {filter: "{filter}", sorts: "{sorts}", page_size: 10, start_cursor: "{start_cursor}"}
      paging: *paging
    input_schema:
      type: object
      properties:
        data_source_id: {type: string, description: "The data source's id, from search."}
        filter: {type: object, description: 'Such as {"property": "Status", "status": {"equals": "Done"}}.'}
        sorts: {type: array, items: {type: object}, description: 'Such as [{"property": "Due", "direction": "ascending"}].'}
        start_cursor: *cursor
    output: {fields: [next_cursor, results.id, results.url, results.properties]}

  - name: create_page
    title: Create a page
    description: Creates a Notion page inside another, from a title and Markdown, and returns its link.
    safety: write_safe
    lookups: {parent_page_id: page}
    http:
      method: POST
      url: /v1/pages
      body: {parent: {page_id: "{parent_page_id}"}, properties: {title: {title: [{text: {content: "{title}"}}]}}, markdown: "{markdown}"}
    input_schema:
      type: object
      properties: {parent_page_id: *page, title: {type: string, maxLength: 2000}, markdown: {type: string}}
      required: [parent_page_id, title]
    output: {fields: [id, url]}

  - name: append_to_page
    title: Add to a page
    description: Adds Markdown at the end of a Notion page. What is there stays.
    safety: write_safe
    lookups: *pages
    http: {method: PATCH, url: "/v1/pages/{page_id}/markdown", body: {type: insert_content, insert_content: {content: "{markdown}"}}}
    input_schema: {type: object, properties: {page_id: *page}}
    output: {fields: [id]}

  - name: add_comment
    title: Comment on a page
    description: Adds a comment to a Notion page.
    safety: write_safe
    lookups: *pages
    http: {method: POST, url: /v1/comments, body: {parent: {page_id: "{page_id}"}, rich_text: [{text: {content: "{text}"}}]}}
    input_schema: {type: object, properties: {page_id: *page, text: {type: string, maxLength: 2000}}, required: [page_id, text]}
    output: {fields: [id]}
