// The many ways in which providers say that a prompt is too long.

import { at, isBlank, isObject } from "./json.ts";

const anyOf = (...patterns: RegExp[]) => `(?:${patterns.map((pattern) => pattern.source).join("|")})`;
const figureAfter = (...patterns: RegExp[]) => new RegExp(`${anyOf(...patterns)}(\\d{1,9})\\b`, "i");

const LIMIT = figureAfter(
  /maximum (?:context|prompt) length is |configured limit of |model token limit: |too large for model with /,
  /input length should be \[1, ?|(?:available context size|tokens allowed|model's context length) \(/,
  /too long: \d+ tokens > |context limit: \d+ \+ \d+ > /,
  /exceeds the limit of (?=\d{4,12}\b(?! ?(?!tokens)[a-z]))/,
);
const USED = figureAfter(
  /too long: |context limit: |resulted in |you requested (?:about )?(?=\d+ tokens)|request contains /,
  /(?:request|input|token count) \(|token count of |\(requested: /,
);
const FOR_OUTPUT = /(\d{1,9}) in the (?:completion|output)/;
const TOO_LONG = new RegExp(
  anyOf(
    /exceeds the context window|maximum context length|ContextWindowExceeded|(?:prompt|input) (?:is )?too long/,
    /reduce the length of the messages|greater than the context length|exceeds the available context size/,
    /request too large for|range of input length|context window exceeds/,
  ),
  "i",
);
const PER_PERIOD = /\bper (?:min|hour|day)|\bTP[MD]\b|rate.?limit/i;
const IN_BYTES = /\bbytes\b|\d ?[KMG]i?B\b/i;
const WINDOW_CODES = ["context_length_exceeded", "exceed_context_size_error"];
const OTHER_CODES = ["429", "rate_limit_exceeded", "rate_limit_error", "slow_down", "string_above_max_length"];

export interface Overflow {
  cause: "tokens" | "bytes";
  limit?: number;
  tokens?: number;
}

/** The error that a document or an event holds, if any. */
export function errorIn(said: unknown): unknown {
  const flat = at(said, "type") === "error" || at(said, "object") === "error" ? said : undefined;
  return [at(said, "error"), at(said, "response", "error"), at(said, "choices", 0, "error"), flat].find(
    (error) => !isBlank(error),
  );
}

export function messageOf(error: unknown): string {
  const words = typeof error === "string" ? error : (at(error, "message") ?? at(error, "detail") ?? "");
  return (typeof words === "string" ? words : JSON.stringify(words)).slice(0, 4000);
}

export function saysNothing(choice: unknown): boolean {
  const message = at(choice, "delta") ?? at(choice, "message");
  return !isObject(message) || Object.entries(message).every(([name, value]) => name === "role" || isBlank(value));
}

/** What to report for an answer, which is JSON or else text. Undefined if it is about something else. */
export function overflowIn(status: number, answer: unknown): Overflow | undefined {
  const said: unknown = Array.isArray(answer) ? answer[0] : answer;
  const choice = at(said, "choices", 0);
  if (at(choice, "finish_reason") === "model_context_window_exceeded" && saysNothing(choice))
    return { cause: "tokens" };
  if ([401, 402, 403, 429].includes(status) || (status < 400 && !errorIn(said))) return undefined;
  const error = errorIn(said) ?? said;
  const message = messageOf(error);
  const has = (...codes: string[]) => ["code", "type"].some((name) => codes.includes(String(at(error, name))));
  if (has(...OTHER_CODES) || PER_PERIOD.test(message)) return undefined;
  const stated = TOO_LONG.test(message) || LIMIT.test(message);
  if (has(...WINDOW_CODES) || (stated && !IN_BYTES.test(message)))
    return { cause: "tokens", ...figures(error, message) };
  // Cerebras refuses a long prompt with a 400 that has no body.
  const tooLarge = stated || status === 413 || has("request_too_large") || (status === 400 && said === "");
  return tooLarge ? { cause: "bytes" } : undefined;
}

function figures(error: unknown, message: string): Omit<Overflow, "cause"> {
  const number = (pattern: RegExp) => Number(pattern.exec(message)?.[1] ?? 0);
  const whole = (figure: unknown) => (Number.isInteger(figure) && Number(figure) > 0 ? Number(figure) : undefined);
  const limit = whole(at(error, "n_ctx") ?? number(LIMIT));
  return { limit, tokens: whole(at(error, "n_prompt_tokens") ?? (limit && number(USED) - number(FOR_OUTPUT))) };
}
