name: slack
title: Slack
description: Messages, channels and people.
base_url: https://slack.com/api
# Slack answers an error with HTTP 200.
error_when: result.ok == false
sign_in:
  - title: Bot token
    help: >-
      Create a Slack app, give it the scopes chat:write, channels:read, channels:history, reactions:write, users:read
      and users:read.email, install it, and copy the token that starts with xoxb-.
    auth: {type: bearer}

lookups:
  channel:
    http: {url: "/conversations.list?exclude_archived=true&limit=200", query: &cursor [{name: cursor, required: false}]}
    items: channels
    value: id
    label: name
    next: response_metadata.next_cursor

actions:
  - name: post_message
    title: Send a message
    description: Posts a message to a Slack channel that the bot is in, or as a reply in a thread. Returns the message's ts, which identifies it.
    safety: write_safe
    lookups: &channels {channel: channel}
    http: {method: POST, url: /chat.postMessage, body_format: form}
    input_schema:
      type: object
      properties:
        channel: &channel {type: string, description: "The channel's id, such as C0123456789, from list_channels."}
        text: {type: string, description: "Slack's mrkdwn: *bold*, _italic_, <https://example.com|a link>."}
        thread_ts: {type: string, description: The ts of the message to reply to.}
      required: [channel, text]
    output: {fields: [channel, ts]}

  - name: list_channels
    title: List channels
    description: Lists the Slack workspace's public channels with their ids. Pass next_cursor as cursor for more.
    safety: safe_read
    http:
      url: /conversations.list?exclude_archived=true&limit=100
      query: *cursor
      paging: {next: result.response_metadata.next_cursor, parameter: cursor, items: result.channels, max_pages: 5}
    output: {fields: [channels.id, channels.name, channels.is_member, channels.purpose.value, response_metadata.next_cursor]}

  - name: read_channel
    title: Read a channel
    description: Reads the latest messages of a Slack channel that the bot is in, newest first. Replies are in read_thread.
    safety: sensitive_read
    untrusted: true
    lookups: *channels
    http:
      url: /conversations.history?limit=30
      paging: {next: result.response_metadata.next_cursor, parameter: cursor, items: result.messages, max_pages: 1}
    input_schema:
      type: object
      properties:
        channel: *channel
        oldest: {type: string, description: "Only messages after this Unix time, in seconds."}
        cursor: &next {type: string, description: The next_cursor of the page before.}
      required: [channel]
    output:
      # An alert from an app often has no text, and says everything in an attachment or a block.
      fields: &messages [messages.ts, messages.user, messages.username, messages.text, messages.reply_count, response_metadata.next_cursor,
        messages.attachments.pretext, messages.attachments.title, messages.attachments.text, messages.attachments.fallback,
        messages.attachments.fields.title, messages.attachments.fields.value, messages.attachments.blocks.text.text,
        messages.blocks.text.text, messages.blocks.fields.text]

  - name: read_thread
    title: Read a thread
    description: Reads a Slack message and its replies, oldest first.
    safety: sensitive_read
    untrusted: true
    lookups: *channels
    http:
      url: /conversations.replies?limit=50
      paging: {next: result.response_metadata.next_cursor, parameter: cursor, items: result.messages, max_pages: 4}
    input_schema:
      type: object
      properties: {channel: *channel, ts: {type: string, description: The ts of the thread's first message.}, cursor: *next}
      required: [channel, ts]
    output: {fields: *messages}

  - name: find_user
    title: Find a person by email
    description: Finds a member of the Slack workspace by email address. Mention them in a message as <@ID>.
    safety: sensitive_read
    http: {url: /users.lookupByEmail, query: [{name: email}]}
    output: {fields: [user.id, user.name, user.real_name, user.tz, user.deleted]}

  - name: add_reaction
    title: React to a message
    description: Adds an emoji reaction to a Slack message.
    safety: write_safe
    lookups: *channels
    http: {method: POST, url: /reactions.add, body_format: form}
    input_schema:
      type: object
      properties:
        channel: *channel
        timestamp: {type: string, description: The message's ts.}
        name: {type: string, description: "The emoji's name without colons, such as eyes."}
      required: [channel, timestamp, name]
    output: {fields: [ok]}
