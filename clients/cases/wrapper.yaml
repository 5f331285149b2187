values:
  - &u1 {role: user, content: "Première 🙂"}
  - &a1 {role: assistant, content: "one"}
  - &u2 {role: user, content: "second"}
  - &a2 {role: assistant, content: "two"}
  - &u3 {role: user, content: "third"}
  - &a3 {role: assistant, content: "three"}
  - &u4 {role: user, content: "fourth"}
  - &other {role: user, content: "another conversation"}
  - &summary {role: user, content: "<compacted_history>"}
  - &u2_marked {role: user, content: [{type: text, text: "second", cache_control: {type: ephemeral}}]}
  - &u2_block {role: user, content: [{type: text, text: "second"}]}
  - &u3_marked {role: user, content: [{type: text, text: "third", cache_control: {type: ephemeral}}]}
  - &large {role: user, content: {repeat: "word ", times: 1200}}
  - &one {messages: [*u1]}
  - &three {messages: [*u1, *a1, *u2]}
  - &five {messages: [*u1, *a1, *u2, *a2, *u3]}
  - &cut {messages: [*summary, *u2]}
  - &usage_event {type: usage, session_id: "s/~1", history: {seq: 1}}
  - &measured {prepare: {request: *one}, answer: {usage_event: *usage_event}}
  - &report "POST /v1/sessions/s%2F~1/events"
  - &down {status: 503, headers: {retry-after: "0"}, answer: {error: {code: unavailable, message: "starting"}}}
  - &too_long {status: 400, answer: {error: {message: "prompt is too long: 9000 tokens > 8000 maximum"}}}
  - &overflow {cause: tokens, limit: 8000, tokens: 9000}
  - &first_cut
    send: *three
    then: [{prepare: {request: *three}, answer: {request: *cut, cursor: c1, tokens: 1000, limit: 2000}}, {provider: *cut}]
  - &next {since: c1, items_from: 3, request: {messages: [*a2, *u3]}}

cases:
  # What goes where

  - name: a request that needs no cut goes on byte for byte, and its answer names the session
    options: {session: "team/42 é", policy: {context_window: 9000}, metadata: {user: ada}}
    steps:
      - send: *one
        path: /v1/messages?beta=true
        headers: {anthropic-beta: some-beta}
        then:
          - {prepare: {request: *one}, answer: {session_id: "team/42 é"}}
          - {provider: untouched, headers: {request-id: req_1}}
        gets_headers: {compactor-session: team%2F42%20%C3%A9, request-id: req_1}

  - name: the prepared request goes to the provider, in each format
    steps:
      - send: *three
        path: /openai/deployments/d/chat/completions?api-version=1
        then: [{prepare: {request: *three}, answer: {request: *cut}}, {provider: *cut}]
      - send: &input {model: m, temperature: 0.5, unknown: {a: [null, true]}, input: [*u1, *a1, *u2]}
        path: /v1/responses
        then:
          - {prepare: {request: *input}, answer: {request: &less {<<: *input, input: [*summary]}}}
          - {provider: *less}

  - name: half of a surrogate pair survives
    steps:
      - send: &half {messages: [*u1, *a1, {role: user, content: "cut \ud83d"}]}
        then:
          - {prepare: {request: *half}, answer: {request: &rest {messages: [{role: user, content: "cut \ud83d"}]}}}
          - {provider: *rest}

  - name: what holds no history passes the service by
    steps:
      - {send: null, method: GET, path: /v1/models, then: &direct [{provider: untouched}]}
      - {send: *one, path: /v1/messages/count_tokens, headers: {compactor-session: x}, then: *direct}
      - {send: {role: user, content: hi}, path: /v1/threads/t/messages, then: *direct}
      - {send: "{not json", then: *direct}
      - {send: "[]", then: *direct}
      - {send: {input: hi}, path: /v1/responses, then: *direct}
      - {send: {input: [*u1], previous_response_id: r}, path: /v1/responses, then: *direct}
      - {send: {input: [*u1], conversation: c}, path: /v1/responses, then: *direct}
      - {send: {input: [*u1, {type: item_reference, id: i}]}, path: /v1/responses, then: *direct}

  - name: a header names the session of one request, and stays behind
    steps:
      - send: *one
        headers: {compactor-session: team%2F7%20%C3%A9}
        then: [{prepare: {session_id: "team/7 é", request: *one}}, {provider: untouched}]

  - name: a refusal by the service reaches the caller with its code, and the provider is not called
    steps:
      - *first_cut
      - send: *five
        then: [{prepare: *next, status: 400, answer: {error: {code: invalid_policy, message: "no such field"}}}]
        gets: {status: 400, code: invalid_policy}
      - send: *five
        then: [{prepare: *next, status: 401, answer: {error: {code: unauthorized, message: "unknown token"}}}]
        gets: {status: 401, code: unauthorized}

  # Only what is new

  - name: a turn moves only what changed, both ways
    steps:
      - send: &first {model: m, system: Be brief., tools: [{name: t}], max_tokens: 5, top_k: 1, messages: [*u1]}
        then: [{prepare: {request: *first}, answer: {cursor: c1}}, {provider: untouched}]
      - send: &second {model: m, system: Be brief., tools: [{name: t}], max_tokens: 6, messages: [*u1, *a1, *u2]}
        then:
          - prepare: {since: c1, items_from: 1, same: [model, system, tools], request: {max_tokens: 6, messages: [*a1, *u2]}}
            answer: {cursor: c2, same: [model, system, tools], request: {max_tokens: 6, <<: *cut}}
          - provider: {<<: *second, messages: [*summary, *u2]}
      - send: {<<: *second, messages: [*u1, *a1, *u2, *a2, *u3]}
        then:
          - prepare: {since: c2, items_from: 3, same: &all [model, system, tools, max_tokens], request: {messages: [*a2, *u3]}}
            answer: {cursor: null, items_from: 2, same: *all}
          - provider: {<<: *second, messages: [*summary, *u2, *a2, *u3]}
      - send: &fourth {<<: *second, messages: [*u1, *a1, *u2, *a2, *u3, *a3, *u4]}
        then: [{prepare: {request: *fourth}}, {provider: untouched}]

  - name: a cursor that the service has lost costs one whole request
    steps:
      - *first_cut
      - send: *five
        then:
          - {prepare: *next, status: 409, answer: {error: {code: unknown_cursor, message: "gone"}}}
          - {prepare: {request: *five}}
          - {provider: untouched}

  - name: an item whose cache mark has moved is sent again
    steps:
      - send: &marked {messages: [*u1, *a1, *u2_marked]}
        then: [{prepare: {request: *marked}, answer: {cursor: c1}}, {provider: untouched}]
      - send: {messages: [*u1, *a1, *u2, *a2, *u3_marked]}
        then:
          - {prepare: {since: c1, items_from: 2, request: {messages: [*u2, *a2, *u3_marked]}}, answer: {items_from: 2}}
          - {provider: untouched}

  - name: an edited last message continues what came before it
    steps:
      - *first_cut
      - send: {messages: [*u1, *a1, *u3]}
        then:
          - {prepare: {since: c1, items_from: 2, request: {messages: [*u3]}}, answer: {items_from: 1}}
          - {provider: {messages: [*summary, *u3]}}

  - name: conversations that share a wrapper keep their own cursors
    options: {session: null}
    steps:
      - send: &mine {messages: [&system {role: system, content: Be brief.}, *u1]}
        then: [{prepare: {request: *mine}, answer: {cursor: mine}}, {provider: untouched}]
      - send: &yours {messages: [*system, *other]}
        then: [{prepare: {request: *yours}, answer: {cursor: yours}}, {provider: untouched}]
      - send: {messages: [*system, *u1, *a1, *u2]}
        then:
          - {prepare: {since: mine, items_from: 2, request: {messages: [*a1, *u2]}}, answer: {items_from: 2}}
          - {provider: untouched}
      - send: *yours
        headers: {compactor-session: named}
        then: [{prepare: {session_id: named, request: *yours}}, {provider: untouched}]

  - name: the oldest conversation is forgotten when memory is full
    options: {session: null, memory_bytes: 50000}
    steps:
      - send: &old {messages: [{role: user, content: {repeat: "old ", times: 8000}}]}
        then: [{prepare: {request: *old}, answer: {cursor: old}}, {provider: untouched}]
      - send: &new {messages: [{role: user, content: {repeat: "new ", times: 8000}}]}
        then: [{prepare: {request: *new}, answer: {cursor: new}}, {provider: untouched}]
      - send: *new
        then: [{prepare: {since: new, items_from: 1, request: {messages: []}}, answer: {items_from: 1}}, {provider: untouched}]
      - send: *old
        then: [{prepare: {request: *old}}, {provider: untouched}]

  # Usage and streams

  - name: the usage of a whole answer is reported, also from gzip
    steps:
      - send: *one
        then:
          - *measured
          - {provider: untouched, gzip: true, answer: {usage: &usage {input_tokens: 7, output_tokens: 2}}}
          - {service: *report, body: {<<: *usage_event, usage: *usage}}

  - name: the usage of each kind of stream is reported
    steps:
      - send: *one
        then:
          - *measured
          - provider: untouched
            stream:
              - {type: message_start, message: {usage: {input_tokens: 7, cache_read_input_tokens: 90, output_tokens: 1}}}
              - {type: content_block_delta, delta: {text: "é 🙂 \u2028 \"usage\""}}
              - {type: message_delta, usage: {input_tokens: 0, cache_read_input_tokens: null, output_tokens: 2}}
              - {type: message_stop}
          - {service: *report, body: {<<: *usage_event, usage: {<<: *usage, cache_read_input_tokens: 90}}}
      - send: *one
        path: /v1/chat/completions
        then:
          - *measured
          - provider: untouched
            newline: "\r\n"
            stream:
              - {choices: [{delta: {content: Hi}}], usage: null}
              - {choices: [], usage: {prompt_tokens: 7, completion_tokens: 2}}
              - "[DONE]"
          - {service: *report, body: {<<: *usage_event, usage: {prompt_tokens: 7, completion_tokens: 2}}}
      - send: {input: [*u1]}
        path: /v1/responses
        then:
          - {prepare: {request: {input: [*u1]}}, answer: {usage_event: *usage_event}}
          - provider: untouched
            gzip: true
            stream: [{type: response.created, response: {usage: null}}, {type: response.completed, response: {usage: *usage}}]
          - {service: *report, body: {<<: *usage_event, usage: *usage}}

  - name: a stream with no last event is reported at its end
    steps:
      - send: *one
        then:
          - *measured
          - {provider: untouched, stream: ["not json", {choices: [{delta: {content: Hi}}], usage: *usage}]}
          - {service: *report, body: {<<: *usage_event, usage: *usage}}

  - name: a caller that stops at the last event has had its usage reported
    steps:
      - send: *one
        cancel: true
        then:
          - *measured
          - {provider: untouched, ending: open, stream: [{type: response.completed, response: {usage: *usage}}]}
          - {service: *report, body: {<<: *usage_event, usage: *usage}}

  - name: nothing is reported without usage, without an event for it, or for an error
    steps:
      - {send: *one, then: [*measured, {provider: untouched}]}
      - {send: *one, then: [{prepare: {request: *one}}, {provider: untouched, answer: {usage: *usage}}]}
      - {send: *one, then: [*measured, {provider: untouched, status: 529, answer: {usage: *usage}}]}

  - name: a report that fails is not repeated, and the answer arrives
    steps:
      - send: *one
        then:
          - *measured
          - {provider: untouched, answer: {usage: *usage}}
          - {service: *report, body: {<<: *usage_event, usage: *usage}, <<: *down}

  - name: a stream is passed on as it arrives, and cancelling it ends the provider's call
    steps:
      - send: *one
        cancel: true
        then:
          - *measured
          - provider: untouched
            ending: open
            stream: &begun [{type: message_start, message: {usage: *usage}}, {type: content_block_start}]
      - {send: *one, then: [*measured, {provider: untouched}]}

  - name: a stream with a wrong type is passed on as it arrives
    steps:
      - send: *one
        cancel: true
        then: [*measured, {provider: untouched, ending: open, headers: {content-type: text/plain}, stream: *begun}]

  - name: a broken stream breaks for the caller, and is neither repeated nor reported
    steps:
      - {send: *one, then: [*measured, {provider: untouched, ending: broken, stream: *begun}]}
      - {send: *one, then: [*measured, {provider: untouched, ending: broken, stream: [{type: ping}]}]}

  # Overflows. overflows.yaml has the wordings.

  - name: an overflow gets one more try, and no second
    steps:
      - send: *three
        then:
          - {prepare: {request: *three}, answer: {cursor: c1}}
          - {provider: untouched, <<: *too_long}
          - {prepare: {since: c1, items_from: 3, overflow: *overflow, request: {messages: []}}, answer: {request: *cut}}
          - {provider: *cut, <<: *too_long}

  - name: an overflow that no cut helps reaches the caller
    steps:
      - send: *one
        then: [{prepare: {request: *one}}, {provider: untouched, <<: *too_long}, {prepare: {request: *one, overflow: *overflow}}]

  - name: thinking that the provider refuses is left out, and stays out
    steps:
      - send: &thought
          messages:
            - *u1
            - &old_thought {role: assistant, content: [{type: thinking, thinking: Hm., signature: old}, &said {type: text, text: one}]}
            - *u2
            - &only_thought {role: assistant, content: [{type: redacted_thinking, data: hidden}]}
            - *u3
        then:
          - {prepare: {request: *thought}}
          - &stale {provider: untouched, status: 400, answer: {error: {message: "Invalid `signature` in `thinking` block"}}}
          - provider: {messages: [*u1, &thoughtless {role: assistant, content: [*said]}, *u2, *u3]}
      - send: &more_thought
          messages:
            - *u1
            - *old_thought
            - *u2
            - *only_thought
            - *u3
            - &new_thought {role: assistant, content: [{type: thinking, thinking: Hm., signature: new}, *said]}
            - *u4
        then:
          - {prepare: {request: *more_thought}}
          - {provider: &rest_of_thought {messages: [*u1, *thoughtless, *u2, *u3, *new_thought, *u4]}}
      - {send: *more_thought, then: [{prepare: {request: *more_thought}, <<: *down}, {provider: *rest_of_thought}]}

  - name: refused thinking and an overflow get one more try each
    steps:
      - send: *thought
        then:
          - {prepare: {request: *thought}}
          - *stale
          - {provider: {messages: [*u1, *thoughtless, *u2, *u3]}, <<: *too_long}
          - {prepare: {request: *thought, overflow: *overflow}, answer: {request: {messages: [*summary, *old_thought, *u3]}}}
          - {<<: *stale, provider: {messages: [*summary, *thoughtless, *u3]}}
      - {send: *one, then: [{prepare: {request: *one}}, *stale]}

  # Outages

  - name: in an outage the last prepared request goes on with the new items, and the session catches up
    steps:
      - *first_cut
      - send: *five
        then: [{prepare: *next, <<: *down}, {provider: {messages: [*summary, *u2, *a2, *u3]}, answer: {usage: *usage}}]
        gets_headers: {compactor-session: s}
      - send: &seven {messages: [*u1, *a1, *u2, *a2, *u3, *a3, *u4]}
        then:
          - {prepare: &behind {since: c1, items_from: 3, request: {messages: [*a2, *u3, *a3, *u4]}}, status: 502, text: "<html>"}
          - {provider: &ahead {messages: [*summary, *u2, *a2, *u3, *a3, *u4]}}
      - {send: *seven, then: [{prepare: *behind, status: 200, text: "<html>"}, {provider: *ahead}]}
      - {send: *seven, then: [{prepare: *behind, answer: {items_from: 2}}, {provider: *ahead}]}

  - name: a service that breaks the connection is in an outage
    steps:
      - *first_cut
      - {send: *five, then: [{prepare: *next, drop: true}, {provider: {messages: [*summary, *u2, *a2, *u3]}}]}

  - name: a silent service is waited for once, and again only when it is needed
    options: {timeout: 1.5}
    steps:
      - *first_cut
      - {send: *five, then: [{prepare: *next, silent: true}, {provider: {messages: [*summary, *u2, *a2, *u3]}}]}
      - {send: *seven, then: [{provider: *ahead}]}
      - {send: &elsewhere {messages: [*large]}, then: [{prepare: {request: *elsewhere}}, {provider: untouched}]}

  - name: in an outage the request's own fields go out, and no cache mark that has moved
    steps:
      - send: {system: Monday, top_k: 1, messages: [*u1, *a1, *u2_marked]}
        then:
          - prepare: {request: {system: Monday, top_k: 1, messages: [*u1, *a1, *u2_marked]}}
            answer: {request: &monday {system: Monday, top_k: 1, messages: [*summary, *u2_marked]}}
          - provider: *monday
      - send: &moved {system: Tuesday, messages: [*u1, *a1, *u2, *a2, *u3_marked]}
        then:
          - {prepare: {request: *moved}, <<: *down}
          - {provider: {system: Tuesday, messages: [*summary, *u2_block, *a2, *u3_marked]}}
      - send: &stayed {messages: [*u1, *a1, *u2_marked, *a2, *u3_marked]}
        then: [{prepare: {request: *stayed}, <<: *down}, {provider: {messages: [*summary, *u2_marked, *a2, *u3_marked]}}]

  - name: in an outage a side question has not cost the conversation its checkpoint
    steps:
      - *first_cut
      - send: {messages: [*u1, *a1, *u2, *other]}
        then:
          - {prepare: {since: c1, items_from: 3, request: {messages: [*other]}}, answer: {cursor: c2, items_from: 2}}
          - {provider: {messages: [*summary, *u2, *other]}}
      - {send: *five, then: [{prepare: *next, <<: *down}, {provider: {messages: [*summary, *u2, *a2, *u3]}}]}

  - name: in an outage a request that no longer fits waits for the service
    steps:
      - *first_cut
      - send: {messages: [*u1, *a1, *u2, *a2, *large]}
        then:
          - {prepare: &grown {since: c1, items_from: 3, request: {messages: [*a2, *large]}}, <<: *down}
          - {prepare: *grown, status: 429, headers: {retry-after: "0"}, answer: {error: {code: overloaded, message: "busy"}}}
          - {prepare: *grown, answer: {request: {messages: [*summary]}}}
          - {provider: {messages: [*summary]}}

  - name: in an outage new tools and a larger cap on output count too
    options: {retry_for: 0}
    steps:
      - *first_cut
      - send: {<<: *five, max_tokens: 1000}
        then: [{prepare: {<<: *next, request: {max_tokens: 1000, messages: [*a2, *u3]}}, <<: *down}]
        gets: &unavailable {status: 503, code: unavailable}
      - send: {<<: *five, tools: [*large]}
        then: [{prepare: {<<: *next, request: {tools: [*large], messages: [*a2, *u3]}}, <<: *down}]
        gets: *unavailable

  - name: in an outage an image does not count by its bytes
    steps:
      - {send: *one, then: [{prepare: {request: *one}}, {provider: untouched}]}
      - send: &image {messages: [*u1, *a1, {role: user, content: [{type: image, source: {data: {repeat: iVBO, times: 50000}}}]}]}
        then: [{prepare: {request: *image}, <<: *down}, {provider: untouched}]

  - name: in an outage a summary is never given to a request that does not continue it
    options: {retry_for: 0}
    steps:
      - *first_cut
      - send: &edited {messages: [*other, *a1, *u2, *a2, *large]}
        then: [{prepare: {request: *edited}, <<: *down}]
        gets: *unavailable
      - send: {messages: [*u1, *a1, *u3, *a2, *u4]}
        then: [{prepare: {since: c1, items_from: 2, request: {messages: [*u3, *a2, *u4]}}, <<: *down}, {provider: untouched}]
      - send: &short {messages: [*other, *a1, *u2]}
        then: [{prepare: {request: *short}, <<: *down}, {provider: untouched}]
      - send: *five
        headers: {compactor-session: another}
        then: [{prepare: {session_id: another, request: *five}, <<: *down}, {provider: untouched}]

  - name: a conversation can start in an outage if the policy gives the window
    options: {retry_for: 0, policy: {context_window: 2000}}
    steps:
      - {send: *one, then: [{prepare: {request: *one}, <<: *down}, {provider: untouched}]}
      - {send: *elsewhere, then: [{prepare: {request: *elsewhere}, <<: *down}], gets: *unavailable}

  - name: with no window known the wrapper waits, and gives up in the end
    options: {retry_for: 0.3}
    steps:
      - {send: *one, then: [{prepare: {request: *one}, <<: *down, repeats: true}], gets: *unavailable}

  - name: an overflow in an outage waits for the service
    steps:
      - *first_cut
      - send: *five
        then:
          - {prepare: *next, <<: *down}
          - {provider: {messages: [*summary, *u2, *a2, *u3]}, <<: *too_long}
          - {prepare: {<<: *next, overflow: *overflow}, <<: *down}
          - {prepare: {<<: *next, overflow: *overflow}, answer: {request: {messages: [*summary, *u3]}}}
          - {provider: {messages: [*summary, *u3]}}
