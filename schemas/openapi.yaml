openapi: 3.1.0
info:
  title: Context Compactor
  version: 0.2.0
  description: |
    Post each turn of a conversation, and get back a context that fits the model's window. A query parameter that a
    route does not list is refused. Readers must accept new fields and codes.

    Any instance answers for any session. Percent-encode the id as UTF-8: `team/42 é` is `team%2F42%20%C3%A9`. An id
    that is `.` or `..` works only with a client that leaves paths alone (`curl --path-as-is`). A body is read as JSON
    whatever its `Content-Type`, and answers are not compressed.

    With no token configured, the service refuses web pages: a request with a foreign `Origin` or `Sec-Fetch-Site` gets
    403. A worker serves only `/healthz`, `/readyz` and `/metrics`.

    ## Errors

    Every error is `{"error": {"code": "…", "message": "…"}}`. After a 504 the event may still be applied. After a 4xx
    or a 503, nothing is stored.

    | Status | Code | Cause |
    |---|---|---|
    | 400, 404, 409, 413 | a rejection code of asyncapi.yaml | The event is refused, or the session does not exist |
    | 400 | `unknown_parameter`, `invalid_parameter` | The message names it |
    | 400, 414, 431 | `bad_request` | The request is not valid HTTP, or its head is over 32 KiB |
    | 401 | `unauthorized` | The token is missing or not known |
    | 403 | `forbidden` | The token's prefix, scope or summarizers, or a foreign web page |
    | 404, 405 | `not_found`, `method_not_allowed` | No such route |
    | 408 | `request_timeout` | The body took over 60 s to arrive, or stalled while others needed its room |
    | 409 | `unknown_cursor` | `/v1/prepare` cannot continue `since`. Send the whole request without it |
    | 415 | `unsupported_encoding` | The body is compressed |
    | 429 | `overloaded` | The instance, or the token's share of it, is at `http.max_requests` or `http.max_bytes_in_flight`, or the tenant is over its rate. Retry after `Retry-After` |
    | 500 | `internal_error` | A bug; the service's log has the cause |
    | 503 | `unavailable` | A partition is moving, or an instance is starting, stopping or down. Retry after `Retry-After` |
    | 504 | `outcome_unknown` | The event has not been seen applied, or its answer could not be built. Send it again with the same `event_id` |

    ## Overload

    `http.max_requests` and `http.max_bytes_in_flight` bound an instance, and these rules share them out:

    | What | Rule |
    |---|---|
    | A request's body | It counts as it arrives, and gets 429 if there is no room |
    | An answer | It waits up to 5 s for room before it is built or taken from another instance, and sessions take turns. Then a read gets 429, and a write, which is stored, 504. Building takes three times a context's size, or 16 MiB for a page |
    | Small requests | A quarter of the bytes is kept for those that need at most 1/64 of them, 2 MiB by default. A request larger than the other three quarters is let in when they are empty |
    | Tokens | Where there are several, each may take three quarters of what the others leave |
    | Stalled clients | While room is short, one that has not moved 64 KiB in 2 s is ended: an upload with 408, an answer by closing its connection |

    ## Errors of the OpenAI routes

    Errors have OpenAI's form, `{"error": {"message", "type", "param", "code"}}`. Inside a stream they are
    `response.failed`. Those of authentication and overload are the session API's.

    | Status | Code | Cause |
    |---|---|---|
    | 400 | `invalid_json`, `invalid_type`, `missing_required_parameter` | The body is unreadable, or has no model or no input |
    | 400 | `invalid_value` | Nothing meaningful to compact, a malformed item, an `item_reference` to compact, a misplaced trigger, a wrong header |
    | 400 | `integer_below_min_value` | `compact_threshold` is below 1000 |
    | 400 | `invalid_encrypted_content` | An item of ours is damaged, or of a newer version |
    | 400 | `previous_response_not_found` | The id is unknown, expired or another tenant's |
    | 413 | `too_large` | The body is over `gateway.max_request_bytes` |
    | 501 | `not_configured` | There is no `gateway.base_url`, or this instance lacks a key |
    | 502 | `upstream_error` | The summary failed, was cut off, refused or empty, or the upstream cannot be reached |
    | 503 | `unavailable` | The session store cannot be reached |
    | 504 | `upstream_error` | The upstream was silent for `gateway.timeout` |

    A failed summary is not retried. The summarizer's `fallback` answers instead, if it has one: with `fallback: local`,
    an outage yields a digest and the client's task goes on. Only two things lead to another call: an overflow, which
    shrinks the round, and a first summary over its cap. An error that only an operator can fix has
    `x-should-retry: false`.
servers:
  - url: http://127.0.0.1:8080
security:
  - bearer: []
  - {}
paths:
  /v1/sessions/{id}/events:
    parameters:
      - $ref: "#/components/parameters/id"
    post:
      operationId: postEvent
      description: |
        The event's `usage` is read as follows.

        | Usage object | Size of the prompt | Size of the response |
        |---|---|---|
        | Chat Completions | `prompt_tokens` | `completion_tokens` |
        | Responses | `input_tokens` | `output_tokens` |
        | Anthropic | `input_tokens` + `cache_read_input_tokens` + `cache_creation_input_tokens`, of the last `message` iteration if there are several | `output_tokens` |
        | A framework's | The same in any letter case (`inputTokens`), and the keys of Gemini, Bedrock, Ollama, LangChain and pi | |

        A report that is ignored leaves the estimate in force, and the event's answer has `usage_ignored`, with a code
        and a message.

        | Case | Effect |
        |---|---|
        | The report measured another generation, or names none after generation 0 | Ignored: `other_generation` |
        | The prompt is under 40% of the estimate for its text | Ignored: `too_small` |
        | The provider ran tools itself, and reports over 1.5 times the expected prompt, which is the sum of its passes | Ignored: `summed` |
        | The report has no input tokens, or the provider compacted during the call | Ignored: `no_input_tokens`, `provider_compacted` |
        | The output count is under half of the response's estimate, as when a client keeps it from the start of a stream | The response is estimated |
        | The report is more than the log explains | The rest is overhead, which stays counted after a compaction |
      summary: Apply one event, and answer once it is durable
      parameters:
        - name: return
          in: query
          description: Also return system, tools, items and seqs.
          schema: {type: string, enum: [context]}
        - $ref: "#/components/parameters/since"
        - $ref: "#/components/parameters/wait"
        - $ref: "#/components/parameters/timeout"
        - $ref: "#/components/parameters/traceparent"
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: event.schema.json}
            example: {event_id: e-1, items: [{role: user, content: "Why does the build fail?"}]}
      responses:
        "200":
          description: The event is applied, or is a duplicate.
          content:
            application/json:
              schema: {$ref: event-answer.schema.json}
        "400": {$ref: "#/components/responses/Refused"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NoSession"}
        "408": {$ref: "#/components/responses/Refused"}
        "409": {$ref: "#/components/responses/Conflict"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "415": {$ref: "#/components/responses/Refused"}
        "429": {$ref: "#/components/responses/Overloaded"}
        "503": {$ref: "#/components/responses/Unavailable"}
        "504": {$ref: "#/components/responses/OutcomeUnknown"}
  /v1/sessions/{id}/context:
    parameters:
      - $ref: "#/components/parameters/id"
    get:
      operationId: getContext
      description: |
        The context repairs what a provider would refuse, and the log keeps the originals.

        | In the log | In the context |
        |---|---|
        | A call with no result by the next user message or model response | A placeholder result |
        | A result that is late, repeated or has no call | Marked user text |
        | An instruction or such a result between a call and its result | It shows once the calls are answered |
        | A first item that is not the user's | A short user message before it |
        | `cache_control` marks in items, of which a request may have only four | Left out; set your own on the context that you send |
        | Claude's thinking from an earlier generation, which is bound to what came before it | Left out, unless `stale_thinking` is `keep` or the `model` is DeepSeek's or Kimi's |
        | Two user or two assistant messages in a row, or a user message after a result, under `alternate_roles` | A short message between them |
        | Anthropic: a repeated call id, or one with forbidden characters | Renamed, with its result |
        | Anthropic: blank text, an empty message, a result after text | Left out, or put in order |
        | Anthropic: a `system` message where the API allows none | Short messages around it |
        | Anthropic: a citation whose document or search result is gone, or may have moved | Left out; the text stays |
        | Anthropic: a hosted tool's result whose call is gone | Marked text |
        | Anthropic: a later result of a `running` call, straight after user text | A short assistant message before it |

        A hosted call and its result in the next message are one group, and a `running` call stays open like an async
        one. A Responses run of more than 12 model items may be cut, but never straight after reasoning or with a call
        open. A `system` message with `clear_at` is folded like other history.

        A user message is no request if it follows a result and holds only media with a caption, or notes in tags such
        as `<system-reminder>`. One with media and words of its own is a request, but displaces no earlier one.
      summary: Read what to send the model
      parameters:
        - name: after
          in: query
          description: First wait until the event with this event_id is applied.
          schema: {type: string, minLength: 1, maxLength: 256}
        - name: model
          in: query
          description: Give a context that this model can read. The session does not change.
          schema: {type: string, minLength: 1, maxLength: 256}
        - $ref: "#/components/parameters/since"
        - $ref: "#/components/parameters/wait"
        - $ref: "#/components/parameters/timeout"
      responses:
        "200":
          description: The context.
          content:
            application/json:
              schema: {$ref: context.schema.json}
        "400": {$ref: "#/components/responses/Refused"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NoSession"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "429": {$ref: "#/components/responses/Overloaded"}
        "503": {$ref: "#/components/responses/Unavailable"}
        "504": {$ref: "#/components/responses/OutcomeUnknown"}
  /v1/sessions/{id}/items:
    parameters:
      - $ref: "#/components/parameters/id"
    get:
      operationId: listItems
      summary: Read the originals on the current branch
      parameters:
        - name: after
          in: query
          description: The last seq of the previous page.
          schema: {$ref: "#/components/schemas/Position"}
        - name: limit
          in: query
          description: A page of large items holds fewer.
          schema: {type: integer, minimum: 1, maximum: 1000, default: 100}
        - $ref: "#/components/parameters/order"
        - $ref: "#/components/parameters/branch"
      responses:
        "200":
          description: A page of items.
          content:
            application/json:
              schema: {$ref: item-page.schema.json}
        "400": {$ref: "#/components/responses/Refused"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NoSession"}
        "429": {$ref: "#/components/responses/Overloaded"}
        "503": {$ref: "#/components/responses/Unavailable"}
  /v1/sessions/{id}/search:
    parameters:
      - $ref: "#/components/parameters/id"
    get:
      operationId: searchItems
      description: |
        Items that hold the whole query as a phrase come first, and then those with any of its words, by BM25. Letter
        case, accents and the word forms of English, Russian, Greek, Arabic and Hindi make no difference, and common English
        words count only if there are no others. Identifiers are split at punctuation and camel case, and scripts without
        spaces into pairs of letters. Three or more letters are also found inside a longer word. An item gains from the
        query's words in the items next to it, and the newest is first among equals. Calls of the recall tools, and their
        results, are left out.

        A search goes back through at most 1 GiB, a million items, or about 150,000 items that match. A query with no word
        of three letters, such as `=>`, is looked for literally if the ranking finds nothing, in the newest 32 MiB or
        50,000 items. Where either budget ends, `has_more` is true, and `before` looks further back.
      summary: Search the originals
      parameters:
        - name: q
          in: query
          required: true
          description: A question, a few words, or an exact name or phrase. It may not be blank.
          schema: {type: string, minLength: 1, maxLength: 1000}
        - name: limit
          in: query
          schema: {type: integer, minimum: 1, maximum: 1000, default: 10}
        - name: before
          in: query
          description: Search only the items before this seq.
          schema: {$ref: "#/components/schemas/Position"}
        - $ref: "#/components/parameters/branch"
      responses:
        "200":
          description: The best matches.
          content:
            application/json:
              schema: {$ref: search-page.schema.json}
        "400": {$ref: "#/components/responses/Refused"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NoSession"}
        "429": {$ref: "#/components/responses/Overloaded"}
        "503": {$ref: "#/components/responses/Unavailable"}
  /v1/sessions/{id}/mcp:
    parameters:
      - $ref: "#/components/parameters/id"
    post:
      operationId: mcp
      summary: The recall tools of this session, over MCP's Streamable HTTP
      description: |
        It serves `search_history` and `read_history`, as /v1/tools defines them, and a `read` token is enough. There
        is no MCP session and no stream, so GET gets 405, and any instance answers. It speaks revision 2026-07-28, and
        2024-11-05 to 2025-11-25 with `initialize`, but takes no batches. A client may connect before the session exists.
        Wrong arguments, a session that does not exist and a store that is down give a result with `isError`.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              description: One JSON-RPC message of at most 64 KiB
              required: [jsonrpc, method]
              properties:
                jsonrpc: {const: "2.0"}
                method: {type: string}
                id: {type: [string, number]}
            example: {jsonrpc: "2.0", id: 1, method: tools/call, params: {name: search_history, arguments: {q: flaky test}}}
      responses:
        "200":
          description: The JSON-RPC response.
        "202":
          description: The message was a notification.
        "400":
          description: A JSON-RPC error for a message, header or revision that is wrong, or the API's error for the URL.
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404":
          description: A JSON-RPC error for a method that is not served, under revision 2026-07-28.
        "413": {$ref: "#/components/responses/TooLarge"}
        "429": {$ref: "#/components/responses/Overloaded"}
        "503": {$ref: "#/components/responses/Unavailable"}
  /v1/sessions/{id}/match:
    parameters:
      - $ref: "#/components/parameters/id"
    post:
      operationId: matchHistory
      summary: Between instances, how much of a history a conversation holds
      description: Instances ask this of each other for the proxy and for /v1/prepare. It is no API for clients.
      x-internal: true
      responses:
        "200":
          description: The match.
        "400": {$ref: "#/components/responses/Refused"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NoSession"}
        "429": {$ref: "#/components/responses/Overloaded"}
        "503": {$ref: "#/components/responses/Unavailable"}
  /v1/sessions/{id}/fork:
    parameters:
      - $ref: "#/components/parameters/id"
    post:
      operationId: forkSession
      summary: Copy a session to a new id, optionally in another format
      description: |
        The new session is independent, shows only once it is whole, and asks for no summary before its first event.
        If `to` exists, the answer is 409 `session_exists`, unless the same `event_id` made it. A fork that breaks off
        leaves no session, and what it stored is purged after 15 minutes. The token must be allowed to name the
        summarizer that the fork inherits, unless that is `default`.

        In the same format, the fork has the same seqs, event ids, branches and context. A fork of a proxied
        conversation takes its main line, and is an ordinary session without the requests' own system prompt and
        tools. With another `format`, a fork takes one branch and numbers its items anew:

        | In the parent | In the fork |
        |---|---|
        | Text, images, files, calls, results, function tools, pins, the summary | The same, in the new shapes |
        | Thinking, reasoning, signatures, standing settings, reminders, hosted tools' definitions, unknown fields | Left out, and listed in `dropped` |
        | A hosted tool's call or result, an unknown item or block | What can be read of it, as marked text; listed |
        | Media that the format cannot carry, or that only a `file_id` names | A mark; listed |
        | A provider's compaction item | A digest of the originals, and a summary after the first event; listed |
        | A call id that is repeated, or an id or tool name that some provider refuses | Renamed |
        | `shell_call` and other built-in calls that the client answers | A function call of that name; listed |
        | `is_error` | A mark before the output; listed |
        | To Chat: media in a result | A user message after the results |
        | To Anthropic: leading instructions | `system`. Later ones stay `system` messages, which not every model takes |
        | To Anthropic: a call with free text | The text in the field `input` |
      parameters:
        - $ref: "#/components/parameters/stepTimeout"
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: fork.schema.json}
            example: {to: s-43, event_id: f-1, format: anthropic}
      responses:
        "200":
          description: The new session exists.
          content:
            application/json:
              schema: {$ref: fork-answer.schema.json}
        "400": {$ref: "#/components/responses/Refused"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NoSession"}
        "409": {$ref: "#/components/responses/Conflict"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "429": {$ref: "#/components/responses/Overloaded"}
        "503": {$ref: "#/components/responses/Unavailable"}
        "504": {$ref: "#/components/responses/OutcomeUnknown"}
  /v1/sessions/{id}/export:
    parameters:
      - $ref: "#/components/parameters/id"
    get:
      operationId: exportSession
      summary: Stream a whole session, with all its branches
      description: |
        The lines show the session as it was when the call began, but for pins that change meanwhile. Of a proxied
        conversation they hold only the history that the id leads to. If the export fails after its first line, the
        connection is broken, and the line with `end` is missing.
      parameters:
        - $ref: "#/components/parameters/stepTimeout"
        - name: page
          in: query
          description: Instances ask each other for one page with this. It is no API for clients.
          x-internal: true
          schema: {type: string, minLength: 1, maxLength: 1000}
      responses:
        "200":
          description: One JSON object a line.
          content:
            application/x-ndjson:
              schema: {$ref: export.schema.json}
        "400": {$ref: "#/components/responses/Refused"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NoSession"}
        "429": {$ref: "#/components/responses/Overloaded"}
        "503": {$ref: "#/components/responses/Unavailable"}
  /v1/sessions/{id}/import:
    parameters:
      - $ref: "#/components/parameters/id"
    post:
      operationId: importSession
      summary: Make a new session from an export, or from lines of items
      description: |
        As with a fork, the session shows only once it is whole, and asks for no summary before its first event. If its
        items do not fit, a digest stands in until then: its status is `degraded`, but the gauge does not count it.
        The body may have any size, one object twice `max_record_bytes`, and one item a little under `max_event_bytes`.
      parameters:
        - name: event_id
          in: query
          description: If an import with this id made the session, the answer is 200 with `duplicate`, and the body is not read.
          schema: {type: string, minLength: 1, maxLength: 256}
        - $ref: "#/components/parameters/stepTimeout"
      requestBody:
        required: true
        content:
          application/x-ndjson:
            schema: {$ref: export.schema.json}
      responses:
        "200":
          description: The new session exists.
          content:
            application/json:
              schema: {$ref: fork-answer.schema.json}
        "400": {$ref: "#/components/responses/Refused"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "408": {$ref: "#/components/responses/Refused"}
        "409": {$ref: "#/components/responses/Conflict"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "415": {$ref: "#/components/responses/Refused"}
        "429": {$ref: "#/components/responses/Overloaded"}
        "503": {$ref: "#/components/responses/Unavailable"}
        "504": {$ref: "#/components/responses/OutcomeUnknown"}
  /v1/sessions/{id}/checkpoints:
    parameters:
      - $ref: "#/components/parameters/id"
    get:
      operationId: listCheckpoints
      summary: List the changes of a session's view
      parameters:
        - name: after
          in: query
          description: The last generation of the previous page.
          schema: {$ref: "#/components/schemas/Position"}
        - name: limit
          in: query
          schema: {type: integer, minimum: 1, maximum: 1000, default: 20}
        - $ref: "#/components/parameters/order"
      responses:
        "200":
          description: A page of checkpoints.
          content:
            application/json:
              schema: {$ref: checkpoint-page.schema.json}
        "400": {$ref: "#/components/responses/Refused"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NoSession"}
        "429": {$ref: "#/components/responses/Overloaded"}
        "503": {$ref: "#/components/responses/Unavailable"}
  /v1/sessions/{id}/passages:
    parameters:
      - $ref: "#/components/parameters/id"
    get:
      operationId: listPassages
      summary: Read the context or the originals as text, whatever their format
      parameters:
        - name: of
          in: query
          description: With branch=all it must be items, and is so by default.
          schema: {type: string, enum: [context, items], default: context}
        - name: generation
          in: query
          description: Only with of=items, and not with branch=all. The branch as it was when this generation began.
          schema: {$ref: "#/components/schemas/Position"}
        - name: after
          in: query
          description: The last position of the previous page.
          schema: {$ref: "#/components/schemas/Position"}
        - name: limit
          in: query
          description: A page of large items holds fewer.
          schema: {type: integer, minimum: 1, maximum: 1000, default: 100}
        - $ref: "#/components/parameters/order"
        - $ref: "#/components/parameters/branch"
      responses:
        "200":
          description: A page of passages.
          content:
            application/json:
              schema: {$ref: passage-page.schema.json}
        "400": {$ref: "#/components/responses/Refused"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NoSession"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "429": {$ref: "#/components/responses/Overloaded"}
        "503": {$ref: "#/components/responses/Unavailable"}
  /v1/sessions/{id}/sizes:
    parameters:
      - $ref: "#/components/parameters/id"
    get:
      operationId: listSizes
      description: |
        A size is an estimate, made by these rules.

        | What | Tokens |
        |---|---|
        | A word | 1, and more for a long one or for random letters |
        | Digits | 1 for every three |
        | Punctuation, indentation, a line break | About 1 for a run |
        | Other scripts | By Unicode block: a character costs 0.31 in Cyrillic, 0.67 in kana, 0.75 in Hangul and 0.87 in Han |
        | Any text | At least 1 for every eight characters |
        | Framing | 4 an item, and 10 more for each call and each result |
        | An image | The provider's patch formula, on the size in a PNG, JPEG, GIF or WebP header; 1,200 if the size is unknown; 85 at `detail: low` |
        | A PDF | 2,000 a page |
        | A text file in a data URL | 1 for every 3.75 bytes |
        | Another file, or a PDF whose pages cannot be found | 2,000, and 2,000 more for every 60 KB |
        | Video | 2,000, and 1 more for every 300 bytes |
        | Audio | 50, and 1 more for every 1.5 KB |
        | Encrypted reasoning | 100, or what `usage` shows that the model spent on it |
        | An encrypted `compaction` item | 1,000 |
        | Other ciphertext, signatures, ids | 0 |
        | Reasoning that a message holds in several fields | Counted once |
        | A tool with `defer_loading` | 0 until a `tool_reference` or a `tool_search_output` loads it |
        | A `system` message with `clear_at` | 0 after the next user message |

        A string at any depth of an item is **text**: it is counted, searched, summarized and clipped. The exceptions
        are ids and encoded data, which is a data URL, a value under a name such as `signature`, or 200 characters or
        more of base64. Its first bytes, its media type or its name tell media from ciphertext. Base64 where a model
        reads text, as in a message, a call's arguments or `stdout`, is text. Text that a signature vouches for is never
        clipped.
      summary: List the size of every item
      parameters:
        - name: after
          in: query
          description: The last seq of the previous page.
          schema: {$ref: "#/components/schemas/Position"}
        - name: limit
          in: query
          schema: {type: integer, minimum: 1, maximum: 1000, default: 1000}
      responses:
        "200":
          description: A page of sizes.
          content:
            application/json:
              schema: {$ref: size-page.schema.json}
        "400": {$ref: "#/components/responses/Refused"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NoSession"}
        "429": {$ref: "#/components/responses/Overloaded"}
        "503": {$ref: "#/components/responses/Unavailable"}
  /v1/sessions/{id}/breakdown:
    parameters:
      - $ref: "#/components/parameters/id"
    get:
      operationId: getBreakdown
      summary: See what the context is made of
      responses:
        "200":
          description: Tokens by kind.
          content:
            application/json:
              schema: {$ref: breakdown.schema.json}
        "400": {$ref: "#/components/responses/Refused"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NoSession"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "429": {$ref: "#/components/responses/Overloaded"}
        "503": {$ref: "#/components/responses/Unavailable"}
  /v1/sessions/{id}/floor:
    parameters:
      - $ref: "#/components/parameters/id"
    get:
      operationId: getFloor
      summary: See what no compaction can remove, and what a pin would add to it
      parameters:
        - name: pin
          in: query
          description: A seq on the current branch. Nothing is pinned.
          schema: {type: integer, minimum: 1, maximum: 999999999999999999}
      responses:
        "200":
          description: The floor.
          content:
            application/json:
              schema: {$ref: floor.schema.json}
        "400": {$ref: "#/components/responses/Refused"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NoSession"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "429": {$ref: "#/components/responses/Overloaded"}
        "503": {$ref: "#/components/responses/Unavailable"}
  /v1/sessions/{id}:
    parameters:
      - $ref: "#/components/parameters/id"
    get:
      operationId: getSession
      description: |
        It reads no item, so poll this to see a change.
      summary: Read a session's state, cheaply
      responses:
        "200":
          description: The context without its items or its summary.
          content:
            application/json:
              schema: {$ref: session.schema.json}
        "400": {$ref: "#/components/responses/Refused"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NoSession"}
        "429": {$ref: "#/components/responses/Overloaded"}
        "503": {$ref: "#/components/responses/Unavailable"}
    delete:
      operationId: deleteSession
      summary: Delete a session
      parameters:
        - $ref: "#/components/parameters/timeout"
        - $ref: "#/components/parameters/traceparent"
      responses:
        "204":
          description: The session does not exist, whether or not it did.
        "400": {$ref: "#/components/responses/Refused"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "429": {$ref: "#/components/responses/Overloaded"}
        "503": {$ref: "#/components/responses/Unavailable"}
        "504": {$ref: "#/components/responses/OutcomeUnknown"}
  /v1/sessions:
    get:
      operationId: listSessions
      description: |
        While a partition moves it answers 503, never a list with a gap. The gateway's state under `~gateway/` is left
        out, unless `prefix` names it.
      summary: List the caller's sessions on all instances
      parameters:
        - name: prefix
          in: query
          description: Only ids that start with this. The token's own prefix always applies.
          schema: {type: string, maxLength: 256}
        - name: after
          in: query
          description: The last session id of the previous page.
          schema: {type: string, maxLength: 256}
        - name: limit
          in: query
          schema: {type: integer, minimum: 1, maximum: 1000, default: 100}
        - name: status
          in: query
          description: Only sessions with one of these, joined by commas or given one by one. Without `ok`, it reads an index.
          explode: false
          schema: {type: array, minItems: 1, items: {enum: [ok, degraded, over_limit]}}
      responses:
        "200":
          description: A page of sessions.
          content:
            application/json:
              schema: {$ref: session-page.schema.json}
        "400": {$ref: "#/components/responses/Refused"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "429": {$ref: "#/components/responses/Overloaded"}
        "503": {$ref: "#/components/responses/Unavailable"}
  /v1/caller:
    get:
      operationId: getCaller
      summary: See what the token may do
      responses:
        "200":
          description: Its prefix and scope.
          content:
            application/json:
              schema: {$ref: caller.schema.json}
        "400": {$ref: "#/components/responses/Refused"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "429": {$ref: "#/components/responses/Overloaded"}
        "503": {$ref: "#/components/responses/Unavailable"}
  /v1/tools:
    get:
      operationId: getRecallTools
      description: |
        Each tool's arguments are the query parameters of one route.

        | Tool | Arguments | Route |
        |---|---|---|
        | `search_history` | `q` | `GET /v1/sessions/{id}/search` |
        | `read_history` | `after`, `limit` | `GET /v1/sessions/{id}/items` |
      summary: Get the definitions of the recall tools
      parameters:
        - name: format
          in: query
          schema: {type: string, enum: [chat, responses, anthropic], default: chat}
      responses:
        "200":
          description: The definitions, in the provider's format.
          content:
            application/json:
              schema: {$ref: tools.schema.json}
        "400": {$ref: "#/components/responses/Refused"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "429": {$ref: "#/components/responses/Overloaded"}
        "503": {$ref: "#/components/responses/Unavailable"}
  /v1/responses/compact:
    post:
      operationId: compactResponse
      description: |
        All of the input is summarized, in rounds if it is larger than the summarizer's window. An earlier item of ours
        is folded in and replaced. The answer's `output` is the next window:

        - the newest user messages that fit 64,000 tokens, in their original order, with fresh ids. A newest message
          that alone is larger is clipped;
        - then one `compaction` item.

        `usage` is the summarizer's, over all rounds. The `id` works as `previous_response_id` on both routes and on any
        instance, for the same tenant, for `gateway.retention`.

        These routes keep no log. A single item that is larger than the summarizer's window is clipped for it, and a
        kept request that overruns its budget is clipped in the window; the middle of either is gone, although its mark
        names a seq.

        With checkpoints as messages, `output` holds ordinary items: instructions, user messages, the checkpoint as a
        user message, and calls that still wait for their results. The next compaction recognises that message as its
        previous summary.

        ## The compaction item

        ```text
        context-compactor/1 CRC LENGTH
        The summary, LENGTH bytes of UTF-8.
        {"origin":"trigger","references":"…","kept":[…],"tail":[…]}
        ```

        | Part | Meaning |
        |---|---|
        | `1` | The format's version. A newer one is refused |
        | `CRC` | CRC-32 of all after the first line, as 8 hex digits. It detects damage, and is no signature |
        | `origin` | `compact`, `trigger` or `threshold`. It tells which items before this one it replaces: none, all but user messages, instructions and settings, or all but new instructions and settings |
        | `references` | The list of exact names from the summarized items |
        | `kept` | Items that go before the checkpoint, unless the client sends them itself: instructions, requests, open calls |
        | `tail` | Items that follow it, verbatim |

        A setting that the client sends before the item wins over the one in `kept`: new `additional_tools` replace the
        first kept list and any whose tools they all define, and a new `configuration_update` replaces those whose
        fields it sets. A kept request is left out only if the client sends the same one, whole or with a mark where it
        was clipped.

        The content is trusted no further than the rest of the request. The summary reaches the model as escaped text in
        a user message that is marked as history.

        Another issuer's compaction item passes through untouched. No summarizer can read it, so a compaction carries it
        along in `kept`, and expansion puts it back.

        ## Cost

        On both routes, each call of a summarizer leaves a record on `compaction-results` with its `model`, `usage` and
        times. Its `summary` is empty, or it has a `failure`. Its key is `~gateway/summaries/ID` inside the token's
        prefix. No session has that id, so the processor counts the record as `stale`. If it cannot be written, as
        without the ACL, a warning is logged and the request goes on.
      summary: OpenAI's compaction endpoint, for any model
      parameters:
        - $ref: "#/components/parameters/summarizer"
        - name: Compactor-Checkpoint
          in: header
          description: Overrides gateway.checkpoint_as_message.
          schema: {type: string, enum: [item, message]}
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              description: Needs input, previous_response_id or both. Other fields are accepted.
              required: [model]
              anyOf:
                - {required: [input], properties: {input: {type: [string, array]}}}
                - {required: [previous_response_id], properties: {previous_response_id: {type: string}}}
              properties:
                model: {type: string, minLength: 1}
                input: {type: [string, array, "null"], items: {type: object}}
                previous_response_id: {type: [string, "null"]}
      responses:
        "200":
          description: The next window. Send all of output on.
          content:
            application/json:
              schema:
                type: object
                required: [id, object, created_at, output, usage]
                properties:
                  id: {type: string}
                  object: {const: response.compaction}
                  created_at: {type: integer}
                  output: {type: array, items: {type: object}}
                  usage: {type: object}
        "400": {$ref: "#/components/responses/OpenAiError"}
        "401": {$ref: "#/components/responses/OpenAiError"}
        "403": {$ref: "#/components/responses/OpenAiError"}
        "413": {$ref: "#/components/responses/OpenAiError"}
        "429": {$ref: "#/components/responses/OpenAiError"}
        "501": {$ref: "#/components/responses/OpenAiError"}
        "502": {$ref: "#/components/responses/OpenAiError"}
        "503": {$ref: "#/components/responses/OpenAiError"}
  /v1/responses:
    post:
      operationId: createResponse
      description: |
        The request goes on to `gateway.base_url`, with our items expanded. A request with nothing to change goes on
        byte for byte. The answer comes back as it arrives, upstream errors included. When the client leaves, the call
        to the upstream or the summarizer is cancelled. A stream that the upstream breaks off ends with
        `response.failed`. Once a request is sent on, it leaves memory and no longer counts against
        `http.max_bytes_in_flight`.

        Cookies, `Compactor-*` and connection headers stay behind. Other headers and the query pass. `POST` is the only
        method: retrieving, cancelling and deleting a response go straight to the provider.

        ## context_management

        Above the threshold, by our estimate of `input`, `instructions` and `tools`, the gateway compacts before it
        forwards. Instructions, the first and the newest request and a verbatim tail survive, within the policy's
        budgets scaled to the threshold. The item leads the `output`, and the summary's tokens are added to `usage`. The
        client may keep or drop what came before the item: the model sees the same window.

        A request goes on uncompacted if a summary would win less than `policy.min_reclaim_percent`, as when it is one
        huge message. The field itself is forwarded only where the gateway cannot compact: if an item is malformed, if
        part of the history is elsewhere, or with `gateway.provider_compacts`, which leaves thresholds and triggers to
        the upstream.

        A stream begins when the upstream's does, so that it has the upstream's response id and status. If the summary
        takes over 20 s, comments keep the connection open, and an upstream error then arrives as `response.failed`.

        ## compaction_trigger

        With `{"type": "compaction_trigger"}` as the last item, the output is exactly one compaction item, and the
        upstream is not called. A stream starts at once and repeats `response.in_progress` every 2 s. Unless `store` is
        false, the response's `id` can be continued from.

        ## History that the gateway cannot see

        With `conversation`, an `item_reference`, or a `previous_response_id` of the upstream, part of the history is
        not in the request. The gateway then compacts nothing: it forwards `context_management` and a trigger.
      summary: OpenAI's Responses API, passed on to gateway.base_url, with compaction
      parameters:
        - $ref: "#/components/parameters/summarizer"
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              description: Every other field goes to the upstream unchanged.
              properties:
                input: {type: [string, array, "null"], items: {type: object}}
                previous_response_id: {type: [string, "null"]}
                stream: {type: [boolean, "null"]}
                context_management:
                  type: [array, "null"]
                  items:
                    type: object
                    required: [type]
                    properties:
                      type: {const: compaction}
                      compact_threshold: {type: [integer, "null"], minimum: 1000}
      responses:
        "200":
          description: The upstream's response, or the one item that a compaction_trigger asks for.
          content:
            application/json:
              schema: {type: object}
            text/event-stream:
              schema:
                type: object
                description: Each event of the stream.
                properties:
                  event: {type: string}
                  data: {type: string}
        "400": {$ref: "#/components/responses/OpenAiError"}
        "401": {$ref: "#/components/responses/OpenAiError"}
        "403": {$ref: "#/components/responses/OpenAiError"}
        "413": {$ref: "#/components/responses/OpenAiError"}
        "429": {$ref: "#/components/responses/OpenAiError"}
        "501": {$ref: "#/components/responses/OpenAiError"}
        "502": {$ref: "#/components/responses/OpenAiError"}
        "503": {$ref: "#/components/responses/OpenAiError"}
        "504": {$ref: "#/components/responses/OpenAiError"}
        default:
          description: Whatever else the upstream answers, unchanged.
  /proxy/{upstream}/v1/{path}:
    parameters:
      - {name: upstream, in: path, required: true, description: An entry of `upstreams`., schema: {type: string}}
      - {name: path, in: path, required: true, description: It may hold slashes., schema: {type: string}}
    post:
      operationId: proxy
      summary: A provider's API, with compaction of `messages`, `chat/completions` and `responses`
      description: |
        The request goes to `base_url/{path}`, with its query. Other paths, and GET, HEAD, PUT, PATCH, DELETE, OPTIONS,
        QUERY and TRACE, pass through. So does a body that cannot be read or does not hold its history. A body in gzip,
        deflate or zstd goes on as it came if it is untouched, and uncompressed otherwise. Cookies, `Compactor-*`,
        connection headers, and any header that holds one of `http.tokens` stay behind.

        The answer comes back byte for byte as it arrives, upstream errors included. If the upstream breaks it off, the
        client's connection is closed; if the client leaves, the upstream's is. The answer's end waits up to 2 s for its
        `usage` to be recorded. A request counts against `http.max_bytes_in_flight` until its answer begins.

        ## One more try

        A refusal of a prompt as too long, of a thinking block's signature, or of a compacted request whose roles do not
        alternate, gets one more try each. The last turns on the session's `alternate_roles`. Since a refusal
        can open a stream with status 200, the events before the first content are kept back for up to 2 s, if the
        request has 1,000 tokens or more. A 413 counts as too long, and so does a 400 without a body, from which no
        window is remembered. A limit per minute does not.

        ## Which header names the session

        | The first of | Session, after the token's prefix |
        |---|---|
        | `Compactor-Session` | As given, percent-decoded. It must include the prefix |
        | `X-Claude-Code-Session-Id` | `client/ID`, or `client/ID/AGENT` with `x-claude-code-agent-id` |
        | `x-opencode-session-id`, `session-id`, `session_id`, `thread-id`, `x-session-id` | `client/ID` |
        | None | Named by the conversation's opening |

        A client's id is hashed unless it is up to 64 ASCII letters, digits and `._:@-`.

        ## Errors

        The service's own errors have the shape of the API that was called. Beside the usual ones:

        | Status | OpenAI's `code` | Cause |
        |---|---|---|
        | 400 | `bad_request` | The path holds `..`, however it is encoded |
        | 413 | `too_large` | The body is over the upstream's `max_request_bytes` |
        | 426 | `upgrade_not_supported` | A WebSocket |
        | 501 | `not_configured` | The upstream's key file is unusable |
        | 502, 504 | `upstream_error`, `upstream_timeout` | The upstream did not answer |
      security: [{}, {proxyToken: []}, {bearer: []}]
      requestBody:
        content:
          application/json:
            schema: {type: object}
      responses:
        default:
          description: The upstream's answer, or an error of the service.
          headers:
            Compactor-Session:
              description: The session that shows this request's history, percent-encoded.
              schema: {type: string}
  /v1/prepare:
    post:
      operationId: prepare
      summary: The request to send to a provider, in place of one that holds the whole history
      description: |
        It follows the proxy's rules, and leaves the call to the caller. The body may have 128 MiB, and be compressed
        with gzip, deflate or zstd.
      security: [{}, {proxyToken: []}, {bearer: []}]
      parameters:
        - $ref: "#/components/parameters/wait"
        - $ref: "#/components/parameters/timeout"
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: prepare.schema.json}
      responses:
        "200":
          description: The request to send.
          content:
            application/json:
              schema: {$ref: prepared.schema.json}
        "400": {$ref: "#/components/responses/Refused"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "409":
          description: The cursor in `since` cannot be continued, and nothing is stored.
          content:
            application/json:
              schema: {$ref: error.schema.json}
        "413": {$ref: "#/components/responses/TooLarge"}
        "429": {$ref: "#/components/responses/Overloaded"}
        "503": {$ref: "#/components/responses/Unavailable"}
  /healthz:
    get:
      operationId: getLiveness
      description: |
        It passes while an instance rebalances or restores, and during an outage of a model.
      summary: Fails only when a restart is needed
      security: []
      responses:
        "200": {$ref: "#/components/responses/Passed"}
        "503": {$ref: "#/components/responses/Unavailable"}
  /readyz:
    get:
      operationId: getReadiness
      description: |
        It passes once the instance has first restored its partitions, and stays so through later rebalances and an
        outage of a model.
      summary: Passes while the instance takes requests
      security: []
      responses:
        "200": {$ref: "#/components/responses/Passed"}
        "503": {$ref: "#/components/responses/Unavailable"}
  /metrics:
    get:
      operationId: getMetrics
      description: |
        Beside these, an instance serves the metrics of the JVM, the topology (docs/kafka.md) and the proxy
        (docs/proxy.md). No label holds a session id.

        ## HTTP

        | Metric | Labels | |
        |---|---|---|
        | `compactor_http_requests_seconds` | `method`, `route`, `status` | Histogram, from arrival to the end of the answer |
        | `compactor_http_in_flight_requests`, `compactor_http_in_flight_bytes` | | What counts against `http.max_requests` and `http.max_bytes_in_flight` |
        | `compactor_http_forwards_total` | `outcome` | Requests passed on to another instance |

        ## The worker

        | Metric | Labels | |
        |---|---|---|
        | `compactor_summarizer_latency_seconds` | `summarizer` | Histogram of calls, failed ones included |
        | `compactor_summarizer_tokens_total` | `summarizer`, `kind` | `input` (which includes `cache_read` and `cache_write`) and `output` |
        | `compactor_summarizer_failures_total` | `summarizer`, `type` | As the worker sees them; a summary's length is judged later, by the processor |
        | `compactor_summarizer_in_flight` | `summarizer` | |
        | `compactor_worker_queued`, `compactor_worker_queue_bytes` | `summarizer` | Waiting requests, and the memory that they take |
        | `compactor_worker_skipped_total` | `reason` | `superseded`, `unreadable`, or `expired` from the topic while waiting |

        ## Accounts

        These sum the `account` of session.schema.json over a tenant's sessions. `tenant` is the longest `prefix` of
        `http.tokens` or `tenants` that the session's id starts with, or empty. `mode` is `applied`, or `observed` for what the proxy
        would have saved. The OpenAI routes keep no account.

        | Metric | Labels |
        |---|---|
        | `compactor_account_tokens_total` | `tenant`; `mode`; `kind`: `sent`, `spared`, `lost_cache`, `summary_input`, `summary_output` |
        | `compactor_account_cost_total` | `tenant`; `mode`; `kind`: `with` or `without` compaction. The difference is the net saving |

        ## The OpenAI routes

        | Metric | Labels |
        |---|---|
        | `compactor_gateway_compaction_seconds` | `origin`; `outcome`: `summarized`, `ahead`, `failed`, `abandoned` |
        | `compactor_gateway_ahead_total` | `outcome`: `started`, `failed`, `skipped` (busy), `used`, `missed` |
        | `compactor_gateway_skipped_total` | `outcome`: `unreadable`, for a request that went on uncompacted because an item is malformed |
        | `compactor_gateway_upstream_calls_total` | `outcome`: `2xx` to `5xx`, `failed`, `abandoned` |
        | `compactor_proxy_requests_total` | `upstream`, empty for `/v1/prepare`; `api`; `outcome`: `untouched`, `compacted`, `observed`, `passed`, `unreadable`; `answer`: `2xx` to `5xx`, `failed`, `abandoned` |
        | `compactor_proxy_tokens_total` | `upstream`; `kind`: `held`, `planned` (what `observe` would have sent), `forwarded`. Estimates, of the requests that the upstream took |
        | `compactor_proxy_retries_total` | `upstream`; `cause`: `overflow`, `thinking`, `roles` |
      summary: This instance's metrics
      security: []
      responses:
        "200":
          description: Prometheus's text format.
          content:
            text/plain:
              schema: {type: string}
components:
  schemas:
    Position: {type: integer, minimum: 0, maximum: 999999999999999999}
  securitySchemes:
    proxyToken:
      type: apiKey
      in: header
      name: Compactor-Token
      description: One of `http.tokens`. The proxy also takes it as the API key, if the upstream has a key of its own.
    bearer:
      type: http
      scheme: bearer
      description: Needed once any token is configured. A token has a session-id prefix and the read or write scope.
  parameters:
    id:
      name: id
      in: path
      required: true
      description: The session id, as percent-encoded UTF-8.
      schema: {type: string, minLength: 1, maxLength: 256, pattern: '^[^\x00-\x1f\x7f-\x9f]+$'}
    since:
      name: since
      in: query
      description: The cursor of an earlier context. An answer with items then has only those from its items_from on.
      schema: {type: string}
    wait:
      name: wait
      in: query
      description: First wait until no request for a summary is out. At the timeout, answer with what there is.
      schema: {type: string, enum: [settled]}
    timeout:
      name: timeout
      in: query
      description: Seconds for all waits together. More than 300 counts as 300. A write gets at least 5 to be applied.
      schema: {type: number, minimum: 0, default: 30}
    stepTimeout:
      name: timeout
      in: query
      description: For how many seconds a step of the copy is tried again, as while a partition moves. The whole copy has no limit.
      schema: {type: number, minimum: 0, default: 30}
    branch:
      name: branch
      in: query
      description: With all, also the originals on branches that a rewind left.
      schema: {type: string, enum: [current, all], default: current}
    order:
      name: order
      in: query
      schema: {type: string, enum: [asc, desc], default: asc}
    summarizer:
      name: Compactor-Summarizer
      in: header
      description: The summarizer to use instead of the policy's. The token must allow it.
      schema: {type: string, minLength: 1, maxLength: 128}
    traceparent:
      name: traceparent
      in: header
      description: W3C trace context. It travels on to the event's request, result and window.
      schema: {type: string}
  headers:
    Retry-After:
      description: Seconds to wait before trying again.
      required: true
      schema: {type: integer}
  responses:
    OpenAiError:
      description: An error in OpenAI's form.
      content:
        application/json:
          schema:
            type: object
            required: [error]
            properties:
              error:
                type: object
                required: [message, type, param, code]
                properties:
                  message: {type: string}
                  type: {type: string}
                  param: {type: [string, "null"]}
                  code: {type: [string, "null"]}
    Passed:
      description: The probe passes.
      content:
        application/json:
          schema:
            type: object
            required: [status]
            properties:
              status: {const: ok}
    Refused:
      description: The request or its event is wrong. Nothing is stored.
      content:
        application/json:
          schema: {$ref: error.schema.json}
    Unauthorized:
      description: The token is missing or not known.
      content:
        application/json:
          schema: {$ref: error.schema.json}
    Forbidden:
      description: The token's prefix, scope or summarizers do not allow this, or a foreign web page sent it.
      content:
        application/json:
          schema: {$ref: error.schema.json}
    NoSession:
      description: The session does not exist.
      content:
        application/json:
          schema: {$ref: error.schema.json}
    Conflict:
      description: if_version is out of date, event_id was used for something else, or the new session exists. Nothing is stored.
      content:
        application/json:
          schema: {$ref: error.schema.json}
    TooLarge:
      description: The event has too many bytes or items, and nothing is stored; or the context is too large to be built.
      content:
        application/json:
          schema: {$ref: error.schema.json}
    Overloaded:
      description: The instance holds as many requests or bytes as it may, or the tenant is over its rate. Nothing is stored.
      headers:
        Retry-After: {$ref: "#/components/headers/Retry-After"}
      content:
        application/json:
          schema: {$ref: error.schema.json}
    Unavailable:
      description: A partition is moving, or an instance is starting, stopping or down. Nothing is stored.
      headers:
        Retry-After: {$ref: "#/components/headers/Retry-After"}
      content:
        application/json:
          schema: {$ref: error.schema.json}
    OutcomeUnknown:
      description: The event has not been seen applied, and may still be. Send it again with the same event_id.
      content:
        application/json:
          schema: {$ref: error.schema.json}
