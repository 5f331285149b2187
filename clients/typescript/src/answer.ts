// Reads a provider's answer as it passes: its start for an overflow, and all of it for the usage.

import { at, isBlank, isObject, parse } from "./json.ts";
import { errorIn, type Overflow, overflowIn, saysNothing } from "./overflow.ts";
import { refusesThinking } from "./thinking.ts";
import type { Json } from "./types.ts";

/** Providers and gateways send these before the prompt has been looked at. */
const PRELIMINARY = [
  "response.created",
  "response.queued",
  "response.in_progress",
  "message_start",
  "ping",
  "keepalive",
];
const LAST = ["message_stop", "response.completed", "response.incomplete", "response.failed"];
const MOST_KEPT_BACK = 1 << 20;
const MOST_READ = 32 << 20;

/** Holds no more of a stream than one event. */
class Reading {
  /** The whole document, or the first event that is not preliminary. */
  opening: unknown;
  readonly usage: Json = {};
  isOver = false;
  readonly #isStream: boolean;
  readonly #decoder = new TextDecoder();
  #unread = "";
  #data: string[] = [];

  constructor(isStream: boolean) {
    this.#isStream = isStream;
  }

  /** Takes undefined at the end. */
  add(chunk: Uint8Array | undefined): void {
    if (this.isOver) return;
    const text = chunk ? this.#decoder.decode(chunk, { stream: true }) : "\n\n";
    this.#unread += text;
    if (this.#isStream && text.includes("\n")) {
      const lines = this.#unread.split(/\r?\n/);
      this.#unread = lines.pop() ?? "";
      for (const line of lines) this.#line(line);
    } else if (!chunk) {
      this.opening = parse(this.#unread) ?? this.#unread.trim();
      this.#merge(at(this.opening, "usage"));
    }
    if (!chunk || this.#unread.length > MOST_READ) {
      this.isOver = true;
      this.#unread = "";
    }
  }

  #line(line: string): void {
    if (line.startsWith("data:")) this.#data.push(line.slice(5).trim());
    if (line) return;
    const data = this.#data.splice(0).join("\n");
    this.isOver ||= data === "[DONE]";
    if (data && (this.opening === undefined || data.includes('"usage"') || data.includes("message_stop"))) {
      this.#event(parse(data) ?? {});
    }
  }

  #event(event: unknown): void {
    if (!isPreliminary(event)) this.opening ??= event;
    for (const holder of [at(event, "message"), at(event, "response"), event]) this.#merge(at(holder, "usage"));
    this.isOver ||= LAST.includes(String(at(event, "type")));
  }

  /** Anthropic's figures are cumulative, and a later event leaves out, or gives as 0, those that are unchanged. */
  #merge(usage: unknown): void {
    for (const [name, value] of Object.entries(isObject(usage) ? usage : {})) {
      if (value !== null && (value !== 0 || !(name in this.usage))) this.usage[name] = value;
    }
  }
}

/** A Chat stream opens with a chunk that holds only the role, or on Azure no choice at all. */
function isPreliminary(event: unknown): boolean {
  const choice = at(event, "choices", 0);
  const isEmpty = Array.isArray(at(event, "choices")) && saysNothing(choice) && !at(choice, "finish_reason");
  return PRELIMINARY.includes(String(at(event, "type"))) || (isEmpty && !errorIn(event));
}

/** A provider's response on its way to the caller. */
export class Answer {
  readonly #response: Response;
  readonly #reader: ReadableStreamDefaultReader<Uint8Array> | undefined;
  readonly #reading: Reading;
  readonly #keptBack: Uint8Array[] = [];
  #report: ((usage: Json) => Promise<void>) | undefined;
  #isCancelled = false;

  constructor(response: Response, report: (usage: Json) => Promise<void>) {
    this.#response = response;
    this.#reader = response.body?.getReader();
    // Some servers give a stream no type, or a wrong one.
    const type = response.headers.get("content-type")?.toLowerCase() ?? "";
    this.#reading = new Reading(type.startsWith("text/event-stream") || (response.ok && !type.includes("json")));
    this.#report = response.ok ? report : undefined;
  }

  /** Keeps the start back until it shows whether the prompt was too long. */
  async overflow(): Promise<Overflow | undefined> {
    try {
      for (let size = 0; this.#reading.opening === undefined && !this.#reading.isOver && size < MOST_KEPT_BACK; ) {
        const chunk = await this.#read();
        if (chunk) this.#keptBack.push(chunk);
        size += chunk?.length ?? 0;
      }
    } catch {
      // The stream stays broken, so the caller meets the failure where it would have without the wrapper.
      return undefined;
    }
    return overflowIn(this.#response.status, this.#reading.opening);
  }

  /** Judges the start that `overflow` has read. */
  refusesThinking(): boolean {
    return refusesThinking(this.#response.status, this.#reading.opening);
  }

  async cancel(reason?: unknown): Promise<void> {
    this.#isCancelled = true;
    await this.#reader?.cancel(reason).catch(() => {});
  }

  response(added: Record<string, string>): Response {
    const { status, statusText, url, redirected } = this.#response;
    const headers = new Headers(this.#response.headers);
    for (const [name, value] of Object.entries(added)) headers.set(name, value);
    const source: UnderlyingDefaultSource<Uint8Array> = {
      pull: (stream) => this.#pass(stream),
      cancel: (reason) => this.cancel(reason),
    };
    const body = this.#reader ? new ReadableStream(source, { highWaterMark: 0 }) : null;
    const response = new Response(body, { status, statusText, headers });
    return Object.defineProperties(response, { url: { value: url }, redirected: { value: redirected } });
  }

  async #read(): Promise<Uint8Array | undefined> {
    const chunk = (await this.#reader?.read())?.value;
    // Cancelling ends a read as the provider's last byte would.
    if (!this.#isCancelled) this.#reading.add(chunk);
    return chunk;
  }

  async #pass(stream: ReadableStreamDefaultController<Uint8Array>): Promise<void> {
    const chunk = this.#keptBack.shift() ?? (await this.#read());
    // The report goes before the last event, after which the caller may leave or start its next call.
    const report = this.#report;
    if (report && this.#reading.isOver && !isBlank(this.#reading.usage)) {
      this.#report = undefined;
      await report(this.#reading.usage);
    }
    if (this.#isCancelled) return;
    if (chunk) stream.enqueue(chunk);
    else stream.close();
  }
}
