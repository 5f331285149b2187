import { type Body, bodyOf, encode } from "./body.ts";
import { CompactorError, UnavailableError } from "./errors.ts";
import { encodeFields, join } from "./json.ts";
import type { Overflow } from "./overflow.ts";
import { type Service, sessionPath } from "./service.ts";
import { RefusedThinking } from "./thinking.ts";
import { after, baseOf, continues, isShort, type Outline, outline, repeats, type Turn, Turns } from "./turns.ts";
import type { Json } from "./types.ts";

const REPORT_MS = 2_000;
/** After a timeout, calls that can do without the service do not wait for it again so soon. */
const SHUN_MS = 30_000;

export interface Terms {
  /** A request's `Compactor-Session` header overrides this. With neither, its opening names the conversation. */
  session?: string;
  /** Fields of the policy, such as `context_window`, over the service's. */
  policy?: Json;
  metadata?: Record<string, string>;
}

export interface ModelCall extends Terms {
  body: Body;
  signal: AbortSignal | undefined;
  overflow?: Overflow;
}

type UsageEvent = Json & { session_id: string };

export interface Prepared {
  body: Body;
  session: string | null | undefined;
  usageEvent?: UsageEvent | null;
}

interface Answer {
  request: unknown;
  items_from: number;
  same: string[];
  cursor: string | null;
  session_id: string | null;
  tokens: number | null;
  limit: number | null;
  reason?: string;
  usage_event: UsageEvent | null;
}

export function isOutage(error: CompactorError): boolean {
  return error instanceof UnavailableError || !error.status || error.status < 300 || error.status >= 500;
}

/** Gets the request to send from /v1/prepare, or makes do without the service. */
export class Preparer {
  readonly #service: Service;
  readonly #turns: Turns;
  readonly #refused = new RefusedThinking();
  #shunnedUntil = 0;

  constructor(service: Service, memoryBytes: number) {
    this.#service = service;
    this.#turns = new Turns(memoryBytes);
  }

  async prepare(call: ModelCall): Promise<Prepared> {
    const prepared = await this.#fitted(call);
    return { ...prepared, body: await this.#refused.leftOutOf(prepared.body) };
  }

  async withoutThinking(refused: Prepared): Promise<Prepared> {
    await this.#refused.add(refused.body);
    return { ...refused, body: await this.#refused.leftOutOf(refused.body) };
  }

  async #fitted(call: ModelCall): Promise<Prepared> {
    const scope = { session: call.session, format: call.body.format, policy: JSON.stringify(call.policy ?? null) };
    const earlier = this.#turns.of(scope);
    const request = await outline(scope, call.body, earlier);
    const base = baseOf(request, earlier);
    const unasked = performance.now() < this.#shunnedUntil && (await this.#withoutService(call, request, base));
    if (unasked) return unasked;
    const pause = this.#service.pauses(call.signal);
    let since = base?.cursor ? base : undefined;
    for (;;) {
      try {
        return await this.#ask(call, request, since);
      } catch (error) {
        if (!(error instanceof CompactorError)) throw error;
        if (since && error.code === "unknown_cursor") {
          since = undefined;
          continue;
        }
        if (!isOutage(error)) throw error;
        if (error.code === "timeout") this.#shunnedUntil = performance.now() + SHUN_MS;
        const prepared = await this.#withoutService(call, request, base);
        if (prepared) {
          this.#service.warn(`${error.message} (${error.code}). This call fits, and goes on without it`);
          return prepared;
        }
        await pause(error);
      }
    }
  }

  /** Never fails: without the report, the session goes by its estimate. */
  async report(event: UsageEvent, usage: Json): Promise<void> {
    try {
      const body = JSON.stringify({ ...event, usage });
      await this.#service.callOnce(`${sessionPath(event.session_id)}/events`, { body, timeoutMs: REPORT_MS });
    } catch (error) {
      if (!(error instanceof CompactorError)) throw error;
    }
  }

  async #ask(call: ModelCall, request: Outline, since: Turn | undefined): Promise<Prepared> {
    const { body, session, policy, metadata, overflow, signal } = call;
    const start = since ? repeats(request, since) : 0;
    const same = [...request.fields].filter(([name, key]) => since?.fields.get(name) === key).map(([name]) => name);
    const changed = new Map([...body.fields].filter(([name]) => !same.includes(name)));
    const delta = since && { since: since.cursor, items_from: start, same };
    const fields = encodeFields({ format: body.format, session_id: session, policy, metadata, overflow, ...delta });
    fields.set("request", encode({ ...body, fields: changed, items: body.items.slice(start) }));
    const answer = await this.#service.callOnce<Answer>("/v1/prepare", { body: join(fields), signal });
    const given = bodyOf(body.format, answer.request);
    if (!given) throw new CompactorError(200, "unexpected_answer", "the answer of /v1/prepare holds no request");
    this.#shunnedUntil = 0;
    if (answer.reason) this.#service.warn(`this call is not compacted: ${answer.reason}`);
    const prepared = since ? completed(given, answer, since.prepared) : given;
    const { cursor, tokens, limit } = answer;
    this.#turns.add({ ...request, prepared, cursor, tokens, limit, session: answer.session_id });
    return { body: prepared, session: answer.session_id, usageEvent: answer.usage_event };
  }

  async #withoutService(call: ModelCall, request: Outline, base: Turn | undefined): Promise<Prepared | undefined> {
    if (call.overflow) return undefined;
    if (base && continues(request, base)) {
      const body = await after(base, request, call.body);
      return body && { body, session: base.session };
    }
    const limit = this.#turns.limit(request) ?? call.policy?.context_window;
    const fits = typeof limit === "number" && isShort(call.body, limit);
    return fits ? { body: call.body, session: call.session } : undefined;
  }
}

function completed(given: Body, { same, items_from }: Answer, earlier: Body): Body {
  const kept = [...earlier.fields].filter(([name]) => same.includes(name));
  const items = [...earlier.items.slice(0, items_from), ...given.items];
  return { format: given.format, fields: new Map([...kept, ...given.fields]), items };
}
