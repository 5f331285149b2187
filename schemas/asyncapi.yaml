asyncapi: 3.0.0
info:
  title: Context Compactor
  version: 0.2.0
  description: >-
    The service's Kafka topics. A configured prefix goes before every name. Read with isolation.level=read_committed.
    Readers must accept new fields, and new values of reason, source and the codes.
defaultContentType: application/json
servers:
  dev:
    host: 127.0.0.1:9092
    protocol: kafka
    description: The broker of `./compactor dev`.
channels:
  events:
    address: conversation-events
    messages:
      event: {$ref: "#/components/messages/event"}
  requests:
    address: compaction-requests
    messages:
      request: {$ref: "#/components/messages/request"}
  results:
    address: compaction-results
    messages:
      result: {$ref: "#/components/messages/result"}
  windows:
    address: compacted-windows
    description: Log-compacted, so it keeps each session's latest window.
    messages:
      window: {$ref: "#/components/messages/window"}
      tombstone: {$ref: "#/components/messages/tombstone"}
  rejections:
    address: rejected-events
    messages:
      rejection: {$ref: "#/components/messages/rejection"}
operations:
  receiveEvent:
    action: receive
    summary: Apply a platform's event to its session.
    channel: {$ref: "#/channels/events"}
  requestSummary:
    action: send
    summary: Ask a worker for a summary.
    channel: {$ref: "#/channels/requests"}
  receiveResult:
    action: receive
    summary: Judge a worker's answer. The first good one of any attempt wins.
    channel: {$ref: "#/channels/results"}
  publishWindow:
    action: send
    summary: Publish a context at each compaction or rewind, at each change of status, and on request.
    channel: {$ref: "#/channels/windows"}
  reject:
    action: send
    summary: Report an event or a result that is refused.
    channel: {$ref: "#/channels/rejections"}
components:
  messages:
    event:
      summary: A turn or an operation. A null value deletes the session.
      description: |
        The value may start with a schema registry's five-byte prefix. The record needs no headers. A `traceparent` (or
        `ce_traceparent`) travels on to the event's request, result and window.
      headers: {$ref: "#/components/schemas/traced"}
      payload: {$ref: event.schema.json}
      bindings: {$ref: "#/components/messageBindings/bySession"}
    request:
      name: io.compactor.compaction.requested
      description: |
        Summarizers share the partitions. The built-in worker logs, counts and skips a record that names no session,
        request and summarizer. A result that Kafka refuses for good stops it.

        | Event | Calls that are paid for twice |
        |---|---|
        | The worker crashes | Those in flight, and those finished since its last commit, which it makes every 100 ms. A commit lists the offsets finished out of order too, up to about a thousand ranges per partition |
        | The worker stops | Those still in flight after `shutdown_grace` |
        | A partition moves | Those in flight on that partition. They run on, and the first good answer wins |
        | An attempt arrives while an earlier one waits or runs | None: one call answers both. A waiting request is dropped when its session makes a newer one |

        A crashed worker's partitions move after 10 s (`KAFKA_SESSION_TIMEOUT_MS`), or at once when it restarts under
        the same instance id, as in `dev`.
      headers: {$ref: "#/components/schemas/cloudEvent"}
      payload: {$ref: compaction-request.schema.json}
      bindings: {$ref: "#/components/messageBindings/bySession"}
    result:
      name: io.compactor.compaction.answered
      description: |
        The table gives the failures as the built-in worker reports them, and what the processor then does.

        | `failure.type` | Cause | Then |
        |---|---|---|
        | `rate_limited` | 429 | Retry for ever, after the doubling delay or the provider's hint, whichever is longer |
        | `unavailable` | 409, 5xx, a broken connection or stream | The same |
        | `timeout` | `timeout` has passed; 408, 504 | The same |
        | `auth` | 401, 403, an unreadable key file | Retry for ever, at the longest delay |
        | `quota` | 402; a 429 or 400 about credit or a spend limit | The same |
        | `invalid_request` | Any other 4xx, a redirect; a request that this worker cannot read, or whose summarizer it lacks | The same. A 400, 422 or 451 whose code names no setting is first treated as a refused span |
        | `refused` | A content filter or the model refused | See Refused spans |
        | `overflow` | The input is too long: 413, or the server says so, also as a 429 for one request above the per-minute limit | A shorter span, by the excess if the server gave it |
        | `blank`, `truncated`, `tool_call` | The model answered with nothing or recited its instruction, was cut off, or called a tool or continued the transcript | Ask for less, and after `truncated` with twice the output cap. After three, the digest stands in |
        | `too_long` | Over its cap, no smaller than its input, too large for a record, a loop, or a response above 16 MiB | The same |

        - Errors inside a 200 response or a stream count like any other, and `x-should-retry` overrides the status.
        - A hint is read from `retry-after-ms`, from `Retry-After` (seconds or a date) or from the message, up to one
          hour.
        - A rate limit pauses every call of that summarizer in the process, and halves its concurrency. Each good answer
          adds one back.

        ## Refused spans

        A provider does not say which part of a prompt it refuses. When a failure has `may_be_input`, the processor
        halves the round until it is taken, or is down to 200 tokens. If that smallest round is refused too, it tries
        these in order:

        | Request | If it is answered | If it is refused |
        |---|---|---|
        | For `invalid_request` only: some other item, alone | The answer is thrown away. Next row | A setting is wrong. Nothing is given up: other items are tried for ever, at the longest delay |
        | The round without its `task` | The summary is used, and that task is not sent again | Next row |
        | The round without the previous summary either | The summary is used, and says that earlier history is left out | The round is given up on |

        A round that is given up on leaves a line with its seqs and none of its text. Its items stay in the log, and its
        names in the references. Each round in a row that is given up on is twice as large, so a filter that refuses
        everything costs few calls. A `refused` without `may_be_input`, from a worker of your own, is tried three times
        and then leaves the same line. The OpenAI routes keep no log, so they leave nothing out: there a refusal is an
        error, or goes to the fallback.
      summary: The built-in worker also sets the CloudEvents headers. Other workers need not.
      headers: {$ref: "#/components/schemas/traced"}
      payload: {$ref: compaction-result.schema.json}
      bindings: {$ref: "#/components/messageBindings/bySession"}
    window:
      name: io.compactor.window.published
      headers: {$ref: "#/components/schemas/cloudEvent"}
      payload: {$ref: context.schema.json}
      bindings: {$ref: "#/components/messageBindings/bySession"}
    tombstone:
      name: io.compactor.session.deleted
      description: |
        It has no `content-type`.
      summary: The session is deleted. The record has no value.
      headers: {$ref: "#/components/schemas/cloudEvent"}
      payload: {type: "null"}
      bindings: {$ref: "#/components/messageBindings/bySession"}
    rejection:
      name: io.compactor.event.rejected
      description: |
        Over HTTP, an event whose JSON, size or top-level fields are wrong is refused before it reaches Kafka, and gets
        no record.

        | Code | HTTP | Cause |
        |---|---|---|
        | `missing_key` | | The record has no key |
        | `invalid_session_id` | 400 | The id is too long or not text, or `session_id` differs from it |
        | `invalid_json`, `too_deep` | 400 | The value is not one JSON object, or is nested too deeply |
        | `too_large`, `too_many_items` | 413 | The event is over a limit |
        | `unknown_field`, `invalid_field` | 400 | The reason names the field |
        | `invalid_policy` | 400 | A value is out of range or contradicts another, or the summarizer is not configured |
        | `malformed_item` | 400 | An item lacks what its format requires |
        | `wrong_format` | 400 | The event or an item is not in the session's format; the reason names the one that it looks like |
        | `unknown_seq` | 400 | `seqs` or `to` names no item |
        | `session_not_found` | 404 | The session does not exist, and the event may not create it |
        | `version_conflict`, `event_id_conflict` | 409 | `if_version` is out of date, or `event_id` was used for other items |
        | `session_exists` | 409 | The session that a fork or an import would make exists |
        | `invalid_result` | | A record of `compaction-results` cannot be read |
        | `internal_error` | 500 | The record met a bug, whose place the reason gives. Its session is unchanged, and the others go on |
      summary: It has no key if the refused record had no valid one.
      headers: {$ref: "#/components/schemas/cloudEvent"}
      payload: {$ref: rejection.schema.json}
      bindings: {$ref: "#/components/messageBindings/bySession"}
  messageBindings:
    bySession:
      kafka:
        key: {type: string, minLength: 1, maxLength: 256, description: The session id in UTF-8.}
  schemas:
    traced:
      type: object
      properties:
        traceparent: {type: string, description: W3C trace context. It travels on.}
    cloudEvent:
      type: object
      description: CloudEvents in binary mode.
      required: [ce_specversion, ce_id, ce_source, ce_type, ce_time]
      properties:
        ce_specversion: {const: "1.0"}
        ce_id: {type: string}
        ce_source: {const: /context-compactor}
        ce_type: {type: string, description: The name of the message.}
        ce_subject: {type: string, description: The session id.}
        ce_time: {type: string, format: date-time}
        ce_cause:
          type: string
          examples: [import, rewind, compaction, status, request, idle]
          description: >-
            Only on a window: why it is published. A fork or an import made the session; it was rewound; it was
            compacted; its status changed; an event had `publish`; `publish_when_idle` passed. Where several hold, the
            first counts. New values may appear.
        content-type: {const: application/json}
        traceparent: {type: string, description: That of the event which caused the record.}
