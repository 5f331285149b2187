# What a provider answers (400 unless stated), and the `overflow` that the wrapper then reports, if it is one.
refusals:
  - {overflow: {cause: tokens}, message: "Your input exceeds the context window of this model."}
  - {overflow: {cause: tokens}, message: "Input is too long for requested model"}
  - {overflow: {cause: tokens}, message: "Please reduce the length of the messages"}
  - {overflow: {cause: tokens}, message: "The number of tokens to keep is greater than the context length"}
  - {overflow: {cause: tokens}, message: "context window exceeds limit"}
  - {overflow: &limit {cause: tokens, limit: 8000}, message: "Range of input length should be [1, 8000]"}
  - {overflow: *limit, message: "too large for model with 8000 maximum context length"}
  - {overflow: *limit, message: "The prompt exceeds the limit of 8000."}
  - {overflow: *limit, message: "maximum context length is 8000 tokens. However, you requested 10 output tokens"}
  - {overflow: &both {cause: tokens, limit: 8000, tokens: 9000}, message: "prompt is too long: 9000 tokens > 8000 maximum"}
  - {overflow: *both, message: "This model’s maximum context length is 8000 tokens. However, your messages resulted in 9000 tokens."}
  - {overflow: *both, message: "Input tokens exceed the configured limit of 8000 tokens. Your messages resulted in 9000 tokens."}
  - {overflow: *both, message: "maximum context length is 8000 tokens. However, you requested 9500 tokens (9000 in the messages, 500 in the completion)."}
  - {overflow: *both, message: "request (9000 tokens) exceeds the available context size (8000 tokens), try increasing it"}
  - {overflow: *both, message: "input length and max_tokens exceed context limit: 9000 + 2000 > 8000"}
  - {overflow: *both, message: "The input token count (9000) exceeds the maximum number of tokens allowed (8000)"}
  - {overflow: *both, message: "The input (9000 tokens) is longer than the model's context length (8000 tokens)"}
  - {overflow: *both, message: "maximum prompt length is 8000 but the request contains 9000 tokens"}
  - {overflow: *both, message: "exceeded model token limit: 8000 (requested: 9000)"}
  - {overflow: *both, message: "prompt token count of 9000 exceeds the limit of 8000"}
  - {overflow: *both, answer: {error: {type: exceed_context_size_error, n_ctx: 8000, n_prompt_tokens: 9000}}}
  - {overflow: *both, gzip: true, answer: [{error: {message: "prompt is too long: 9000 tokens > 8000"}}]}
  - {overflow: {cause: tokens}, answer: {error: {code: context_length_exceeded}}}
  - {overflow: {cause: tokens}, answer: {detail: "prompt too long"}}
  - {overflow: {cause: tokens}, status: 500, text: "prompt is too long"}
  - {overflow: {cause: tokens}, status: 200, answer: {error: {code: 400, message: "maximum context length"}}}
  - {overflow: {cause: bytes}, status: 413, answer: {type: error, error: {type: request_too_large}}}
  - {overflow: {cause: bytes}, status: 413, text: "<html>413 Request Entity Too Large</html>"}
  - {overflow: {cause: bytes}, status: 413, message: "input is too long: over 1000000 bytes"}
  - {overflow: {cause: bytes}, text: ""}

  # Inside a stream, before its first content.
  - overflow: {cause: tokens}
    status: 200
    stream:
      - {type: response.created}
      - ": keep-alive"
      - {type: response.in_progress}
      - {type: response.failed, response: {error: {code: context_length_exceeded}}}
  - overflow: {cause: tokens}
    status: 200
    stream: [{type: response.created}, {type: error, code: context_length_exceeded, message: "No."}]
  - overflow: *both
    status: 200
    newline: "\r\n"
    stream:
      - {type: message_start, message: {}}
      - {type: ping}
      - {type: error, error: {message: "prompt is too long: 9000 tokens > 8000 maximum"}}
  - overflow: {cause: tokens}
    status: 200
    stream:
      - {choices: []}
      - {choices: [{delta: {role: assistant, content: ""}}]}
      - {choices: [{delta: {}, finish_reason: model_context_window_exceeded}]}

  - {overflow: null, message: "image exceeds the limit of 5242880 bytes"}
  - {overflow: null, message: "tool_use ids must be unique"}
  - {overflow: null, answer: {error: {code: string_above_max_length, message: "input is too long"}}}
  - {overflow: null, status: 401, message: "prompt is too long"}
  - {overflow: null, status: 429, message: "Please reduce the length of the messages"}
  - {overflow: null, status: 413, answer: {error: {code: rate_limit_exceeded, message: "Request too large for m"}}}
  - {overflow: null, status: 502, text: ""}
  - {overflow: null, status: 200, answer: {message: "prompt is too long"}}
  - {overflow: null, status: 200, answer: {choices: [{message: {content: Half}, finish_reason: model_context_window_exceeded}]}}
  - {overflow: null, status: 200, stream: [{choices: [{delta: {content: Hi}}]}, {error: {code: context_length_exceeded}}]}
  - {overflow: null, status: 200, stream: [{type: error, message: "Request too large for m on tokens per min (TPM)"}]}
  - {overflow: null, status: 200, stream: [{type: response.created}]}
