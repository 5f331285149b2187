import { Answer } from "./answer.ts";
import { type Body, bodyOf, encode, formatOf, isSame, refersElsewhere } from "./body.ts";
import { CompactorError } from "./errors.ts";
import { isObject, parse } from "./json.ts";
import { isOutage, type ModelCall, type Prepared, type Preparer, type Terms } from "./preparer.ts";
import type { Service } from "./service.ts";
import type { Fetch } from "./types.ts";

const SESSION_HEADER = "compactor-session";

/** Makes a `fetch` whose model calls fit. */
export function wrap(provider: Fetch, service: Service, preparer: Preparer, terms: Terms): Fetch {
  let hasWarned = false;

  function historyIn(format: Body["format"], text: string): Body | undefined {
    const request = parse(text);
    if (isObject(request) && refersElsewhere(request)) {
      if (!hasWarned) service.warn("calls that refer to history at the provider are not compacted");
      hasWarned = true;
      return undefined;
    }
    const body = bodyOf(format, request);
    return body?.items.length ? body : undefined;
  }

  return async (input, init = {}) => {
    const request = typeof input === "object" && "url" in input ? input : undefined;
    const headers = new Headers(init.headers ?? request?.headers);
    const named = headers.get(SESSION_HEADER);
    for (const name of [...headers.keys()]) if (name.startsWith("compactor-")) headers.delete(name);
    const isPost = (init.method ?? request?.method)?.toUpperCase() === "POST";
    const format = isPost ? formatOf((request?.url ?? String(input)).replace(/[?#].*/, "")) : undefined;
    if (!format || init.body instanceof FormData) return provider(input, { ...init, headers });

    // A stream can be read only once, and the call may be sent twice.
    const own =
      typeof init.body === "string" ? init.body : await new Response(init.body ?? request?.body).arrayBuffer();
    const body = historyIn(format, typeof own === "string" ? own : new TextDecoder().decode(own));
    headers.delete("content-length");
    if (!body) return provider(input, { ...init, headers, body: own });

    const send = async (prepared: Prepared) => {
      const { usageEvent } = prepared;
      const sent = isSame(prepared.body, body) ? own : encode(prepared.body);
      return new Answer(await provider(input, { ...init, headers, body: sent }), async (usage) => {
        if (usageEvent) await preparer.report(usageEvent, usage);
      });
    };
    const session = named ? percentDecoded(named) : terms.session;
    try {
      return await fit({ ...terms, session, body, signal: init.signal ?? request?.signal }, preparer, send);
    } catch (error) {
      if (error instanceof CompactorError) return refusal(error);
      throw error;
    }
  };
}

async function fit(
  call: ModelCall,
  preparer: Preparer,
  send: (prepared: Prepared) => Promise<Answer>,
): Promise<Response> {
  let prepared = await preparer.prepare(call);
  let answer = await send(prepared);
  // Each kind of refusal gets one more try. The caller gets the refusal if the request cannot be changed.
  const tries = new Set(["overflow", "thinking"]);
  try {
    while (tries.size) {
      const overflow = await answer.overflow();
      call.signal?.throwIfAborted();
      const cause = overflow ? "overflow" : answer.refusesThinking() && "thinking";
      if (!cause || !tries.delete(cause)) break;
      const other = await (overflow ? preparer.prepare({ ...call, overflow }) : preparer.withoutThinking(prepared));
      if (isSame(other.body, prepared.body)) break;
      await answer.cancel();
      prepared = other;
      answer = await send(other);
    }
  } catch (error) {
    await answer.cancel();
    throw error;
  }
  return answer.response(prepared.session ? { [SESSION_HEADER]: encodeURIComponent(prepared.session) } : {});
}

function percentDecoded(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

/** SDKs report an exception as a connection error and try again, but show the message of a response. */
function refusal(error: CompactorError): Response {
  const said = { type: error.code, code: error.code, message: `Context Compactor: ${error.message} (${error.code})` };
  const status = error.status && error.status >= 400 && !isOutage(error) ? error.status : 503;
  return Response.json({ type: "error", error: said }, { status, headers: { "x-should-retry": "false" } });
}
