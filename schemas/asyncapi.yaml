asyncapi: 3.0.0
info:
  title: Context Compactor
  version: 0.1.0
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
      headers: {$ref: "#/components/schemas/traced"}
      payload: {$ref: event.schema.json}
      bindings: {$ref: "#/components/messageBindings/bySession"}
    request:
      name: io.compactor.compaction.requested
      headers: {$ref: "#/components/schemas/cloudEvent"}
      payload: {$ref: compaction-request.schema.json}
      bindings: {$ref: "#/components/messageBindings/bySession"}
    result:
      name: io.compactor.compaction.answered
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
      summary: The session is deleted. The record has no value.
      headers: {$ref: "#/components/schemas/cloudEvent"}
      payload: {type: "null"}
      bindings: {$ref: "#/components/messageBindings/bySession"}
    rejection:
      name: io.compactor.event.rejected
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
        content-type: {const: application/json}
        traceparent: {type: string, description: That of the event which caused the record.}
