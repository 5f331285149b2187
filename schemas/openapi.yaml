openapi: 3.1.0
info:
  title: Context Compactor
  version: 0.1.0
  description: >-
    Post each turn of a conversation, and get back a context that fits the model's window. Any instance answers for any
    session. A query parameter that a route does not list is refused. Readers must accept new fields and codes.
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
      summary: Apply one event, and answer once it is durable
      parameters:
        - name: return
          in: query
          description: Also return system, tools, items and seqs.
          schema: {type: string, enum: [context]}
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
          schema: {type: integer, minimum: 0}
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
      summary: Search the originals
      parameters:
        - name: q
          in: query
          required: true
          description: Words that must all occur, literally, in any letter case.
          schema: {type: string, minLength: 1, maxLength: 1000}
        - name: limit
          in: query
          schema: {type: integer, minimum: 1, maximum: 1000, default: 10}
        - name: before
          in: query
          description: Search only the items before this seq.
          schema: {type: integer, minimum: 0}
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
          schema: {type: integer, minimum: 0}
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
          schema: {type: string, enum: [context, items], default: context}
        - name: generation
          in: query
          description: With of=items, the branch as it was when this generation began.
          schema: {type: integer, minimum: 0}
        - name: after
          in: query
          description: The last position of the previous page.
          schema: {type: integer, minimum: 0}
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
      summary: List the size of every item
      parameters:
        - name: after
          in: query
          description: The last seq of the previous page.
          schema: {type: integer, minimum: 0}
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
  /v1/sessions/{id}:
    parameters:
      - $ref: "#/components/parameters/id"
    get:
      operationId: getSession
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
  /v1/tools:
    get:
      operationId: getRecallTools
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
              properties:
                model: {type: string}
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
              schema: {type: string}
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
  /healthz:
    get:
      operationId: getLiveness
      summary: Fails only when a restart is needed
      security: []
      responses:
        "200": {$ref: "#/components/responses/Passed"}
        "503": {$ref: "#/components/responses/Unavailable"}
  /readyz:
    get:
      operationId: getReadiness
      summary: Passes while the instance takes requests
      security: []
      responses:
        "200": {$ref: "#/components/responses/Passed"}
        "503": {$ref: "#/components/responses/Unavailable"}
  /metrics:
    get:
      operationId: getMetrics
      summary: This instance's metrics
      security: []
      responses:
        "200":
          description: Prometheus's text format.
          content:
            text/plain:
              schema: {type: string}
components:
  securitySchemes:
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
      schema: {type: string, minLength: 1, maxLength: 256}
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
      schema: {type: string}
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
      description: if_version is out of date, or event_id was used for other items. Nothing is stored.
      content:
        application/json:
          schema: {$ref: error.schema.json}
    TooLarge:
      description: The event has too many bytes or items, and nothing is stored; or the context is too large to be built.
      content:
        application/json:
          schema: {$ref: error.schema.json}
    Overloaded:
      description: The instance holds as many requests or bytes as it may. Nothing is stored.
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
