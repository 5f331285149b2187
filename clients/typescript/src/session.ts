import { BadRequestError, CompactorError, NotFoundError } from "./errors.ts";
import { isObject, parse } from "./json.ts";
import { type Call, type Service, sessionPath } from "./service.ts";
import type {
  CallOptions,
  Context,
  EventFields,
  Fork,
  ForkFields,
  Format,
  Json,
  Match,
  Original,
  Page,
} from "./types.ts";

const RECALL_ROUTES = new Map([
  ["search_history", { route: "search", names: ["q"] }],
  ["read_history", { route: "items", names: ["after", "limit"] }],
]);
const SETTLING_MS = 30_000;

type Answer<Item> = Context<Item> & { cursor?: string; items_from?: number; deleted?: true };

/**
 * One conversation in the service. Keep the object: it fetches only the items that it has not seen.
 * `Item` is the provider's type of message.
 */
export class Session<Item extends object = Json> {
  readonly id: string;
  readonly #service: Service;
  readonly #path: string;
  /** The items are kept encoded, since callers change the ones that they get, as by marking them for a cache. */
  #known: { cursor?: string; items: string[]; seqs: (number | null)[] } = { items: [], seqs: [] };

  constructor(service: Service, id: string) {
    this.id = id;
    this.#service = service;
    this.#path = sessionPath(id);
  }

  /** Adds the provider's own messages. With `usage`, give the `generation` of the context that it measured. */
  append(items: readonly Item[], fields: EventFields = {}): Promise<Context<Item>> {
    return this.#apply({ ...fields, type: "append", items });
  }

  /** With `wait`, a summary that is on its way gets up to 30 s to arrive. */
  context({ wait, signal }: CallOptions & { wait?: boolean } = {}): Promise<Context<Item>> {
    const waiting = { query: { wait: "settled" }, timeoutMs: this.#service.timeoutMs + SETTLING_MS };
    return this.#context("context", { signal, ...(wait && waiting) });
  }

  /** Continues from the item with the seq `to`, or from nothing with 0. No item is erased. */
  rewind(
    to: number,
    fields: EventFields & { items?: readonly Item[]; summarize?: boolean } = {},
  ): Promise<Context<Item>> {
    return this.#apply({ ...fields, type: "rewind", to });
  }

  /** Keeps these items verbatim in every context. */
  pin(seqs: readonly number[], options: CallOptions = {}): Promise<Context<Item>> {
    return this.#apply({ ...options, type: "pin", seqs });
  }

  unpin(seqs: readonly number[], options: CallOptions = {}): Promise<Context<Item>> {
    return this.#apply({ ...options, type: "unpin", seqs });
  }

  /** Asks for a summary now, whatever the size. */
  compact(options: CallOptions & { instructions?: string } = {}): Promise<Context<Item>> {
    return this.#apply({ ...options, type: "compact" });
  }

  async delete(options: CallOptions = {}): Promise<void> {
    await this.#service.call(`${this.#path}/events`, write({ ...options, type: "delete" }));
  }

  /** Makes the independent session `to` from this one, in another `format` if asked. */
  fork(to: string, fields: ForkFields = {}): Promise<Fork> {
    return this.#service.call(`${this.#path}/fork`, write({ ...fields, to }));
  }

  /** Searches the originals, summarized ones too. */
  search(q: string, options: CallOptions & { limit?: number; before?: number } = {}): Promise<Page<Match>> {
    const { signal, ...query } = options;
    return this.#service.call(`${this.#path}/search`, { signal, query: { ...query, q } });
  }

  /** Reads the originals that follow the seq `after`. */
  items(options: CallOptions & { after?: number; limit?: number } = {}): Promise<Page<Original<Item>>> {
    const { signal, ...query } = options;
    return this.#service.call(`${this.#path}/items`, { signal, query });
  }

  /** The definitions of `search_history` and `read_history`, to add to a request's tools. */
  async recallTools<Tool = Json>(format: Format = "chat", { signal }: CallOptions = {}): Promise<Tool[]> {
    return (await this.#service.call<{ tools: Tool[] }>("/v1/tools", { signal, query: { format } })).tools;
  }

  /** Runs a model's call of a recall tool, and returns its result, which for wrong arguments is the error. */
  async recall(name: string, args: unknown, { signal }: CallOptions = {}): Promise<string> {
    const tool = RECALL_ROUTES.get(name);
    if (!tool) throw new BadRequestError(400, "invalid_parameter", `"${name}" is not a recall tool`);
    const given = typeof args === "string" ? parse(args || "{}") : args;
    try {
      if (!isObject(given)) throw new BadRequestError(400, "invalid_json", "the arguments must be a JSON object");
      const query = Object.fromEntries(tool.names.map((key) => [key, given[key]]));
      return JSON.stringify(await this.#service.call(`${this.#path}/${tool.route}`, { signal, query }));
    } catch (error) {
      if (!(error instanceof BadRequestError)) throw error;
      return JSON.stringify({ error: { code: error.code, message: error.message } });
    }
  }

  async #apply(event: Json & CallOptions): Promise<Context<Item>> {
    return this.#context("events", { ...write(event), query: { return: "context" } });
  }

  async #context(route: string, call: Call): Promise<Context<Item>> {
    // Calls may overlap, so each builds on what was known when it began.
    const known = this.#known;
    const query = { ...call.query, since: known.cursor };
    const answer = await this.#service.call<Answer<Item>>(`${this.#path}/${route}`, { ...call, query });
    if (answer.deleted) throw new NotFoundError(404, "session_not_found", "the session has been deleted");
    if (!answer.items) {
      const message = "the event is stored, but the context is too large to be sent; compact the session";
      throw new CompactorError(200, "too_large", message);
    }
    const kept = answer.items_from ?? 0;
    const items = [...known.items.slice(0, kept), ...answer.items.map((item) => JSON.stringify(item))];
    const seqs = [...known.seqs.slice(0, kept), ...answer.seqs];
    this.#known = { cursor: answer.cursor, items, seqs };
    return Object.assign(answer, { items: items.map((item) => JSON.parse(item)), seqs: [...seqs], items_from: 0 });
  }
}

function write({ signal, ...fields }: Json & CallOptions): Call {
  return { signal, body: JSON.stringify({ ...fields, event_id: fields.event_id ?? crypto.randomUUID() }) };
}
