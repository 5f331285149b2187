values:
  - &u1 {role: user, content: "Première 🙂"}
  - &a1 {role: assistant, content: "one"}
  - &summary {role: user, content: "<compacted_history>"}
  - &events "POST /v1/sessions/s/events?return=context"
  - &context {generation: 0, items: [*u1], seqs: [1], items_from: 0}
  - &now {retry-after: "0"}
  - &page {data: [{seq: 3, excerpt: "wind force 9"}], has_more: false}

cases:
  - name: append makes an event id, and passes every field on
    options: {session: "team/42 é?#%"}
    steps:
      - call: append
        args: &fields
          items: [*u1]
          format: anthropic
          system: Be brief.
          tools: []
          model: m
          policy: {context_window: 9000, compact_threshold: null}
          metadata: {user: ada}
          usage: {input_tokens: 3}
          generation: 0
          pin: true
          if_version: 0
        then:
          - service: &odd "POST /v1/sessions/team%2F42%20%C3%A9%3F%23%25/events?return=context"
            body: {<<: *fields, type: append, event_id: <e1>}
            answer: *context
        gets: {result: *context}
      - call: append
        args: {items: [*a1]}
        then: [{service: *odd, body: {type: append, event_id: <e2>, items: [*a1]}, answer: *context}]
        gets: {result: *context}
      - call: append
        args: {items: [*a1], event_id: mine}
        then: [{service: *odd, body: {type: append, event_id: mine, items: [*a1]}, answer: *context}]
        gets: {result: *context}

  - name: a write is repeated with the same event id
    steps:
      - call: append
        args: {items: [*u1]}
        then:
          - &try {service: *events, body: {type: append, event_id: <e1>, items: [*u1]}, drop: true}
          - {<<: *try, drop: false, status: 429, headers: *now, answer: {error: {code: overloaded, message: m}}}
          - {<<: *try, drop: false, status: 503, headers: *now, answer: {error: {code: unavailable, message: m}}}
          - {<<: *try, drop: false, status: 504, headers: *now, answer: {error: {code: outcome_unknown, message: m}}}
          - {<<: *try, drop: false, answer: *context}
        gets: {result: *context}

  - name: only new items come, and the caller gets them all
    steps:
      - call: context
        then: [{service: "GET /v1/sessions/s/context", answer: {<<: *context, cursor: "c+1"}}]
        gets: {result: {<<: *context, cursor: "c+1"}}
      - call: append
        args: {items: [*a1]}
        then:
          - service: "POST /v1/sessions/s/events?return=context&since=c%2B1"
            body: {type: append, event_id: <e1>, items: [*a1]}
            answer: {cursor: c2, items_from: 1, items: [*a1], seqs: [2]}
        gets: {result: {cursor: c2, items_from: 0, items: [*u1, *a1], seqs: [1, 2]}}
      - call: context
        args: {wait: true}
        then:
          - service: "GET /v1/sessions/s/context?since=c2&wait=settled"
            answer: &anew {cursor: c3, items_from: 0, items: [*summary], seqs: [null]}
        gets: {result: *anew}

  - name: rewind, pin, unpin, compact and delete are events
    steps:
      - call: rewind
        args: {to: 0, items: [*u1], summarize: true}
        then: [{service: *events, body: {type: rewind, event_id: <e1>, to: 0, items: [*u1], summarize: true}, answer: *context}]
        gets: {result: *context}
      - call: pin
        args: {seqs: [1]}
        then: [{service: *events, body: {type: pin, event_id: <e2>, seqs: [1]}, answer: *context}]
        gets: {result: *context}
      - call: unpin
        args: {seqs: [1]}
        then: [{service: *events, body: {type: unpin, event_id: <e3>, seqs: [1]}, answer: *context}]
        gets: {result: *context}
      - call: compact
        args: {instructions: the tests}
        then: [{service: *events, body: {type: compact, event_id: <e4>, instructions: the tests}, answer: *context}]
        gets: {result: *context}
      - call: delete
        then: [{service: "POST /v1/sessions/s/events", body: {type: delete, event_id: <e5>}, answer: {deleted: true}}]
        gets: {result: null}

  - name: a fork is repeated with the same event id
    steps:
      - call: fork
        args: &fork {to: child, at: 6, format: anthropic, model: m, policy: {context_window: 9000}}
        then:
          - &forking {service: "POST /v1/sessions/s/fork", body: {<<: *fork, event_id: <e1>}, status: 504, headers: *now}
          - {<<: *forking, status: 200, answer: {session_id: child}}
        gets: {result: {session_id: child}}

  - name: search and items read the originals
    steps:
      - call: search
        args: {q: "a&b = é+", limit: 5, before: 9}
        then: [{service: "GET /v1/sessions/s/search?q=a%26b+%3D+%C3%A9%2B&limit=5&before=9", answer: *page}]
        gets: {result: *page}
      - call: items
        args: {after: 0, limit: 2}
        then: [{service: "GET /v1/sessions/s/items?after=0&limit=2", answer: *page}]
        gets: {result: *page}

  - name: recall gives the tools, and runs the model's calls of them
    steps:
      - call: recall_tools
        args: {format: anthropic}
        then: [{service: "GET /v1/tools?format=anthropic", answer: {tools: [{name: search_history}]}}]
        gets: {result: [{name: search_history}]}
      - call: recall
        args: {name: search_history, arguments: '{"q": "wind", "branch": "all"}'}
        then: [{service: "GET /v1/sessions/s/search?q=wind", answer: *page}]
        gets: {result: {json: *page}}
      - call: recall
        args: {name: read_history, arguments: {after: 2, limit: null}}
        then: [{service: "GET /v1/sessions/s/items?after=2", answer: *page}]
        gets: {result: {json: *page}}

  - name: the model's mistakes in a recall go back to the model, and the caller's are raised
    steps:
      - call: recall
        args: {name: search_history, arguments: {}}
        then: [{service: "GET /v1/sessions/s/search", status: 400, answer: &no_q {error: {code: invalid_parameter, message: q is missing}}}]
        gets: {result: {json: *no_q}}
      - call: recall
        args: {name: search_history, arguments: "{wind"}
        gets: {result: {json: {error: {code: invalid_json, message: the arguments must be a JSON object}}}}
      - call: recall
        args: {name: bash, arguments: {}}
        gets: {error: {kind: bad_request, status: 400, code: invalid_parameter}}

  - name: errors have a type and our code, and are not retried
    steps:
      - call: context
        then: [&read {service: "GET /v1/sessions/s/context", status: 404, answer: {error: {code: session_not_found, message: m}}}]
        gets: {error: {kind: not_found, status: 404, code: session_not_found}}
      - call: context
        then: [{<<: *read, status: 403, answer: {error: {code: forbidden, message: m}}}]
        gets: {error: {kind: auth, status: 403, code: forbidden}}
      - call: context
        then: [{<<: *read, status: 409, answer: {error: {code: version_conflict, message: m}}}]
        gets: {error: {kind: conflict, status: 409, code: version_conflict}}
      - call: context
        then: [{<<: *read, status: 413, answer: {error: {code: too_large, message: m}}}]
        gets: {error: {kind: bad_request, status: 413, code: too_large}}
      - call: context
        then: [{<<: *read, status: 500, answer: {error: {code: internal_error, message: m}}}]
        gets: {error: {kind: other, status: 500, code: internal_error}}
      - call: context
        then: [{<<: *read, text: "<html>Not Found</html>"}]
        gets: {error: {kind: not_found, status: 404, code: unexpected_answer}}

  - name: a session that is deleted before its answer is built is not found
    steps:
      - call: append
        args: {items: [*u1]}
        then: [{<<: *try, drop: false, answer: {deleted: true}}]
        gets: {error: {kind: not_found, status: 404, code: session_not_found}}

  - name: an answer without its items is no empty context
    steps:
      - call: append
        args: {items: [*u1]}
        then: [{<<: *try, drop: false, answer: {generation: 0, items: null, seqs: null}}]
        gets: {error: {kind: other, status: 200, code: too_large}}

  - name: retries end, with the last error
    options: {retry_for: 0.3}
    steps:
      - call: context
        then: [{<<: *read, status: 504, answer: {error: {code: outcome_unknown, message: m}}, repeats: true}]
        gets: {error: {kind: unavailable, status: 504, code: outcome_unknown}}
      - call: context
        then: [{<<: *read, drop: true, repeats: true}]
        gets: {error: {kind: unavailable, status: null, code: unreachable}}

  - name: an id that a URL cannot carry is refused
    options: {session: ".."}
    steps:
      - {call: context, gets: {error: {kind: bad_request, status: 400, code: invalid_session_id}}}
