name: github
title: GitHub
description: Issues, pull requests and comments.
base_url: https://api.github.com
headers:
  - {name: Accept, value: application/vnd.github+json}
  - {name: X-GitHub-Api-Version, value: "2022-11-28"}
sign_in:
  - title: Personal access token
    help: A fine-grained token with access to Issues and Pull requests, from Settings > Developer settings.
    auth: {type: bearer}
  - title: OAuth app
    help: Register an OAuth app under Settings > Developer settings, with this server's callback address.
    auth:
      type: oauth2
      authorize_url: https://github.com/login/oauth/authorize
      token_url: https://github.com/login/oauth/access_token
      scopes: [repo]

lookups:
  owner:
    # A fine-grained token is shown no organisations, but it is shown their repositories.
    http: {url: "/user/repos?per_page=100", query: &page [{name: page, value: "{cursor}", required: false}]}
    value: owner.login
    label: owner.login
    paging: page
    page_size: 100
  repo:
    needs: [owner]
    http: {url: "/search/repositories?per_page=100&q=user:{owner}", query: *page}
    items: items
    value: name
    label: name
    paging: page
    page_size: 100

actions:
  - name: search_issues
    title: Search issues
    description: >-
      Searches GitHub issues and pull requests. Use it to find one by its words, author, label or state.
      Returns numbers, titles and links; get_issue has the full text.
    safety: safe_read
    untrusted: true
    http:
      url: /search/issues?per_page=20
      query: [{name: q, value: "{query}"}, {name: page, required: false}]
      paging: {next: link, items: result.items, max_pages: 1}
    input_schema:
      type: object
      properties:
        query: {type: string, description: "GitHub search syntax. Include is:issue or is:pr, as in: repo:OWNER/NAME is:issue is:open login"}
        page: {type: integer, minimum: 1, description: Pages have 20 results.}
      required: [query]
    output: {fields: [total_count, incomplete_results, items.number, items.title, items.state, items.html_url, items.user.login, items.labels.name, items.updated_at]}

  - name: get_issue
    title: Get an issue
    description: Gets one GitHub issue or pull request by its number, with its text, state, labels and assignees.
    safety: safe_read
    untrusted: true
    lookups: &repository {owner: owner, repo: repo}
    http: {url: "/repos/{owner}/{repo}/issues/{number}"}
    input_schema:
      type: object
      properties:
        owner: &owner {type: string, description: The user or organisation that owns the repository.}
        repo: &repo {type: string, description: "The repository's name, without its owner."}
        number: &number {type: integer, minimum: 1, description: The number of the issue or pull request.}
    output: {fields: [number, title, state, body, html_url, user.login, labels.name, assignees.login, comments, created_at, closed_at]}

  - name: list_comments
    title: List comments
    description: Lists the comments on a GitHub issue or pull request, oldest first, up to 90 at a time.
    safety: safe_read
    untrusted: true
    lookups: *repository
    http: {url: "/repos/{owner}/{repo}/issues/{number}/comments", query: [{name: page, required: false}], paging: &pages {next: link, max_pages: 3}}
    input_schema: {type: object, properties: {owner: *owner, repo: *repo, number: *number, page: {type: integer, minimum: 1}}}
    output: {fields: [id, user.login, body, created_at]}

  - name: list_pull_requests
    title: List pull requests
    description: Lists a GitHub repository's pull requests, newest first, up to 90 at a time. It lists the open ones unless told otherwise.
    safety: safe_read
    untrusted: true
    lookups: *repository
    http: {url: "/repos/{owner}/{repo}/pulls", query: [{name: state, required: false}, {name: page, required: false}], paging: *pages}
    input_schema:
      type: object
      properties: {owner: *owner, repo: *repo, state: {type: string, enum: [open, closed, all]}, page: {type: integer, minimum: 1}}
    output: {fields: [number, title, state, draft, html_url, user.login, head.ref, base.ref, merged_at]}

  - name: create_issue
    title: Create an issue
    description: Opens a new GitHub issue, and returns its number and link. Search first, so that you do not open a duplicate.
    safety: write_safe
    lookups: *repository
    http: {method: POST, url: "/repos/{owner}/{repo}/issues"}
    input_schema:
      type: object
      properties:
        owner: *owner
        repo: *repo
        title: {type: string}
        body: {type: string, description: Markdown.}
        labels: {type: array, items: {type: string}}
        assignees: {type: array, items: {type: string}, description: Logins.}
      required: [title]
    output: {fields: [number, title, state, html_url]}

  - name: add_comment
    title: Comment on an issue
    description: Adds a comment to a GitHub issue or pull request. Everyone who can see the repository can read it.
    safety: write_safe
    lookups: *repository
    http: {method: POST, url: "/repos/{owner}/{repo}/issues/{number}/comments"}
    input_schema:
      type: object
      properties: {owner: *owner, repo: *repo, number: *number, body: {type: string, description: Markdown.}}
      required: [body]
    output: {fields: [id, html_url]}

  - name: update_issue
    title: Update or close an issue
    description: Changes a GitHub issue's title, text or labels, or closes or reopens it. What you leave out stays as it is.
    safety: write_sensitive
    lookups: *repository
    http: {method: PATCH, url: "/repos/{owner}/{repo}/issues/{number}"}
    input_schema:
      type: object
      properties:
        owner: *owner
        repo: *repo
        number: *number
        title: {type: string}
        body: {type: string, description: Replaces the whole text.}
        state: {type: string, enum: [open, closed]}
        labels: {type: array, items: {type: string}, description: Replaces all labels.}
    output: {fields: [number, title, state, labels.name, html_url]}
