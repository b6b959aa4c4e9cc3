name: google_calendar
title: Google Calendar
description: Events and free time.
base_url: https://www.googleapis.com/calendar/v3
sign_in:
  - title: Google sign-in
    help: In Google Cloud, enable the Calendar API and create an OAuth client for a web application, with this server's callback address.
    auth:
      type: oauth2
      # Google gives a refresh token only with these two parameters.
      authorize_url: https://accounts.google.com/o/oauth2/v2/auth?access_type=offline&prompt=consent
      token_url: https://oauth2.googleapis.com/token
      scopes: ["https://www.googleapis.com/auth/calendar.events", "https://www.googleapis.com/auth/calendar.readonly"]

lookups:
  calendar:
    http: {url: /users/me/calendarList, query: [{name: pageToken, value: "{cursor}", required: false}]}
    items: items
    value: id
    label: summary
    next: nextPageToken

actions:
  - name: list_calendars
    title: List calendars
    description: Lists the account's Google calendars, with their ids and time zones.
    safety: safe_read
    http:
      url: /users/me/calendarList
      query: [{name: pageToken, required: false, description: The nextPageToken of the page before.}]
      paging: &paging {next: result.nextPageToken, parameter: pageToken, items: result.items, max_pages: 4}
    output: {fields: [nextPageToken, items.id, items.summary, items.primary, items.timeZone, items.accessRole]}

  - name: list_events
    title: List events
    description: Lists the events of a Google calendar between two times, earliest first, with each repeat of a recurring one by itself.
    safety: sensitive_read
    untrusted: true
    lookups: &calendars {calendar_id: calendar}
    http: {url: "/calendars/{calendar_id}/events?singleEvents=true&orderBy=startTime&maxResults=50", paging: *paging}
    input_schema:
      type: object
      properties:
        calendar_id: &calendar {type: string, description: "primary for the account's own calendar, or an id from list_calendars."}
        timeMin: &time {type: string, format: date-time, description: "With its offset, such as 2027-03-01T09:00:00+01:00."}
        timeMax: *time
        q: {type: string, description: Words to look for.}
        pageToken: {type: string, description: The nextPageToken of the page before.}
      required: [timeMin, timeMax]
    output:
      fields: [timeZone, nextPageToken, items.id, items.summary, items.start, items.end, items.location, items.attendees.email, items.attendees.responseStatus]

  - name: find_busy_times
    title: Check availability
    description: Lists when a Google calendar is busy between two times, without saying why. The rest is free, unless the calendar has errors.
    safety: safe_read
    lookups: *calendars
    http: {method: POST, url: /freeBusy, body: {timeMin: "{timeMin}", timeMax: "{timeMax}", items: [{id: "{calendar_id}"}]}}
    input_schema: {type: object, properties: {calendar_id: *calendar, timeMin: *time, timeMax: *time}, required: [calendar_id, timeMin, timeMax]}
    output: {fields: [calendars]}

  - name: create_event
    title: Create an event
    description: Creates a Google Calendar event and emails an invitation to its attendees. Check that the time is free first.
    safety: write_sensitive
    lookups: *calendars
    http:
      method: POST
      url: /calendars/{calendar_id}/events?sendUpdates=all
      body: {summary: "{summary}", description: "{description}", location: "{location}", start: {dateTime: "{start}"}, end: {dateTime: "{end}"}, attendees: "{attendees}"}
    input_schema:
      type: object
      properties:
        calendar_id: *calendar
        summary: {type: string, description: The title.}
        start: *time
        end: *time
        description: {type: string}
        location: {type: string}
        attendees: {type: array, items: {type: object, properties: {email: {type: string, format: email}}, required: [email], additionalProperties: false}}
      required: [summary, start, end]
    output: {fields: &event [id, summary, start, end, htmlLink]}

  - name: move_event
    title: Reschedule an event
    description: Gives a Google Calendar event another start and end, and tells its attendees. For whole days use move_all_day_event.
    safety: write_sensitive
    lookups: *calendars
    # A patch keeps what it does not name, and an event cannot have both a date and a time.
    http:
      method: PATCH
      url: &one_event /calendars/{calendar_id}/events/{event_id}?sendUpdates=all
      body: {start: {dateTime: "{start}", date: null}, end: {dateTime: "{end}", date: null}}
    input_schema:
      type: object
      properties: {calendar_id: *calendar, event_id: &event_id {type: string, description: From list_events.}, start: *time, end: *time}
      required: [start, end]
    output: {fields: *event}

  - name: move_all_day_event
    title: Move an all-day event
    description: Moves a Google Calendar event to other whole days, and tells its attendees.
    safety: write_sensitive
    lookups: *calendars
    http: {method: PATCH, url: *one_event, body: {start: {date: "{start}", dateTime: null}, end: {date: "{end}", dateTime: null}}}
    input_schema:
      type: object
      properties:
        calendar_id: *calendar
        event_id: *event_id
        start: {type: string, format: date, description: Its first day.}
        end: {type: string, format: date, description: The day after its last.}
      required: [start, end]
    output: {fields: *event}

  - name: delete_event
    title: Delete an event
    description: Deletes a Google Calendar event, and tells its attendees that it is cancelled.
    safety: destructive
    lookups: *calendars
    http: {method: DELETE, url: "/calendars/{calendar_id}/events/{event_id}?sendUpdates=all"}
    input_schema: {type: object, properties: {calendar_id: *calendar, event_id: *event_id}}
