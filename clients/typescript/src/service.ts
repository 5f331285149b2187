import { BadRequestError, type CompactorError, errorType, UnavailableError } from "./errors.ts";
import { at, isObject, parse } from "./json.ts";
import type { Fetch, Json } from "./types.ts";

const FIRST_PAUSE_MS = 100;
const LONGEST_PAUSE_MS = 3_000;
const LONGEST_TIMER_MS = 2 ** 31 - 1;

export interface Settings {
  url: string;
  token: string | undefined;
  timeoutMs: number;
  retryForMs: number;
  fetch: Fetch;
  warn: (message: string) => void;
}

export interface Call {
  body?: string;
  query?: Json;
  timeoutMs?: number;
  signal?: AbortSignal | undefined;
}

export function sessionPath(session: string): string {
  // A URL loses these segments, and would then name another route.
  if (["", ".", ".."].includes(session)) {
    throw new BadRequestError(400, "invalid_session_id", `a URL cannot name the session "${session}"`);
  }
  return `/v1/sessions/${encodeURIComponent(session)}`;
}

/** Calls of the service, and the pauses between tries. */
export class Service {
  readonly timeoutMs: number;
  readonly #settings: Settings;

  constructor(settings: Settings) {
    if (!/^https?:\/\//i.test(settings.url))
      throw new TypeError("the service's URL must start with http:// or https://");
    if (/[^ -~]/.test(settings.token ?? "")) throw new TypeError("the service's token must be printable ASCII");
    this.#settings = { ...settings, url: settings.url.replace(/\/+$/, "") };
    this.timeoutMs = settings.timeoutMs;
  }

  warn(message: string): void {
    this.#settings.warn(`Context Compactor: ${message}`);
  }

  /** Repeats the call while the service is unavailable, so a write needs an event id. */
  async call<T>(path: string, call: Call): Promise<T> {
    const pause = this.pauses(call.signal);
    for (;;) {
      try {
        return await this.callOnce<T>(path, call);
      } catch (error) {
        if (!(error instanceof UnavailableError)) throw error;
        await pause(error);
      }
    }
  }

  async callOnce<T>(path: string, { body, query = {}, timeoutMs = this.timeoutMs, signal }: Call): Promise<T> {
    const { token, fetch } = this.#settings;
    const url = new URL(this.#settings.url + path);
    for (const [name, value] of Object.entries(query)) {
      if (value !== undefined && value !== null) url.searchParams.set(name, String(value));
    }
    const late = new AbortController();
    const timer = setTimeout(() => late.abort(), Math.min(timeoutMs, LONGEST_TIMER_MS));
    let response: Response;
    let answer: unknown;
    try {
      response = await fetch(url, {
        method: body === undefined ? "GET" : "POST",
        headers: { "content-type": "application/json", ...(token && { authorization: `Bearer ${token}` }) },
        body,
        redirect: "manual",
        signal: signal ? AbortSignal.any([signal, late.signal]) : late.signal,
      });
      answer = parse(await response.text());
    } catch (cause) {
      signal?.throwIfAborted();
      throw late.signal.aborted
        ? new UnavailableError(undefined, "timeout", `${url.host} did not answer in time`, { cause })
        : new UnavailableError(undefined, "unreachable", `${url.host} cannot be reached`, { cause });
    } finally {
      clearTimeout(timer);
    }
    if (response.ok && isObject(answer)) return answer as T;
    const wait = response.headers.get("retry-after") ?? "";
    throw new (errorType(response.status))(
      response.status,
      String(at(answer, "error", "code") ?? "unexpected_answer"),
      String(at(answer, "error", "message") ?? `${url.host} answered ${response.status}, and not as the service does`),
      { retryAfterMs: /^\d+$/.test(wait) ? Number(wait) * 1000 : undefined },
    );
  }

  /** The pauses of one call. The function throws the error that it is given once the time is up. */
  pauses(signal: AbortSignal | undefined): (error: CompactorError) => Promise<void> {
    const end = performance.now() + this.#settings.retryForMs;
    let pause = FIRST_PAUSE_MS;
    return async (error) => {
      const left = end - performance.now();
      if (left <= 0) throw error;
      if (pause === FIRST_PAUSE_MS)
        this.warn(`${error.message} (${error.code}). Trying again for up to ${Math.round(left / 1000)} s`);
      const wanted = Math.max(error.retryAfterMs ?? pause, FIRST_PAUSE_MS);
      pause = Math.min(2 * pause, LONGEST_PAUSE_MS);
      await sleep(Math.min(left, wanted * (1 + Math.random() / 4)), signal);
    };
  }
}

async function sleep(ms: number, signal: AbortSignal | undefined): Promise<void> {
  signal?.throwIfAborted();
  await new Promise<void>((resolve) => {
    const wake = () => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", wake);
      resolve();
    };
    const timer = setTimeout(wake, ms);
    signal?.addEventListener("abort", wake);
  });
  signal?.throwIfAborted();
}
