# Version 2 of the Cloud API, as it takes and gives plain text where version 3 needs a document tree.
name: jira
title: Jira
description: Issues in Jira Cloud.
base_url_example: https://your-site.atlassian.net
headers: [{name: Accept, value: application/json}]
sign_in:
  - title: API token
    help: The username is the account's email address, and the password is an API token without scopes, from its Atlassian security settings.
    auth: {type: basic}

lookups:
  project:
    http: {url: "/rest/api/2/project/search?maxResults=50", query: &offset [{name: startAt, value: "{cursor}", required: false}]}
    items: values
    value: key
    label: name
    paging: offset
    page_size: 50
  issue_type:
    needs: [project]
    http: {url: "/rest/api/2/issue/createmeta/{project}/issuetypes?maxResults=50", query: *offset}
    items: issueTypes
    value: name
    label: name
    paging: offset
    page_size: 50

actions:
  - name: search_issues
    title: Search issues
    description: Searches Jira issues with JQL, up to 40 at a time. Returns keys, summaries and states; get_issue has the full text.
    safety: safe_read
    untrusted: true
    http:
      url: /rest/api/2/search/jql?maxResults=20&fields=summary,status,assignee,priority,updated
      query: [{name: jql}, {name: nextPageToken, required: false, description: From the page before.}]
      paging: {next: result.nextPageToken, parameter: nextPageToken, items: result.issues, max_pages: 2}
    input_schema:
      type: object
      properties:
        jql: {type: string, description: 'It must have a condition, as in: project = OPS AND text ~ "login" ORDER BY updated DESC'}
      required: [jql]
    output:
      fields: [nextPageToken, issues.key, issues.fields.summary, issues.fields.status.name, issues.fields.assignee.displayName, issues.fields.priority.name, issues.fields.updated]

  - name: get_issue
    title: Get an issue
    description: Gets one Jira issue by its key, with its description, state and comments.
    safety: safe_read
    untrusted: true
    http: {url: "/rest/api/2/issue/{key}?fields=summary,description,status,assignee,priority,labels,comment"}
    input_schema: {type: object, properties: {key: &key {type: string, description: "The issue's key, such as OPS-12."}}}
    output:
      fields: [key, fields.summary, fields.description, fields.status.name, fields.assignee.displayName, fields.priority.name, fields.labels,
        fields.comment.total, fields.comment.comments.author.displayName, fields.comment.comments.body, fields.comment.comments.created]

  - name: create_issue
    title: Create an issue
    description: Creates a Jira issue, and returns its key. Search first, so that you do not create a duplicate.
    safety: write_safe
    lookups: {project: project, issue_type: issue_type}
    http:
      method: POST
      url: /rest/api/2/issue
      body: {fields: {project: {key: "{project}"}, issuetype: {name: "{issue_type}"}, summary: "{summary}", description: "{description}", labels: "{labels}"}}
    input_schema:
      type: object
      properties:
        project: {type: string, description: "The project's key, such as OPS."}
        issue_type: {type: string, description: "Such as Task or Bug."}
        summary: {type: string, maxLength: 255}
        description: {type: string}
        labels: {type: array, items: {type: string}, description: Without spaces.}
      required: [project, issue_type, summary]
    output: {fields: [key]}

  - name: add_comment
    title: Comment on an issue
    description: Adds a comment to a Jira issue.
    safety: write_safe
    http: {method: POST, url: "/rest/api/2/issue/{key}/comment"}
    input_schema: {type: object, properties: {key: *key, body: {type: string}}, required: [body]}
    output: {fields: [id, created]}

  - name: list_transitions
    title: List an issue's transitions
    description: Lists the states that a Jira issue can move to now, with the id that transition_issue needs for each.
    safety: safe_read
    http: {url: "/rest/api/2/issue/{key}/transitions"}
    input_schema: {type: object, properties: {key: *key}}
    output: {fields: [transitions.id, transitions.name, transitions.to.name]}

  - name: transition_issue
    title: Move an issue
    description: Moves a Jira issue to another state. Get the transition's id from list_transitions first.
    safety: write_sensitive
    http: {method: POST, url: "/rest/api/2/issue/{key}/transitions", body: {transition: {id: "{transition_id}"}}}
    input_schema: {type: object, properties: {key: *key}}
