import { Preparer, type Terms } from "./preparer.ts";
import { Service } from "./service.ts";
import { Session } from "./session.ts";
import type { Fetch, Json } from "./types.ts";
import { wrap } from "./wrapper.ts";

export interface CompactorOptions {
  /** Defaults to COMPACTOR_URL, or else http://127.0.0.1:8080. */
  url?: string;
  /** Defaults to COMPACTOR_TOKEN. */
  token?: string;
  /** For one try. Defaults to 30 s. */
  timeoutMs?: number;
  /** How long a call waits out an outage. Defaults to 5 minutes. */
  retryForMs?: number;
  /** What all wrappers together remember of their conversations. Defaults to 64 MiB. */
  memoryBytes?: number;
  /** Reaches the service, if that needs settings of its own. */
  fetch?: Fetch;
  /** Hears of outages, and of calls that are not compacted. Defaults to `console`. */
  logger?: { warn(message: string): void };
}

export interface FetchOptions extends Terms {
  /** Carries the calls to the provider. */
  fetch?: Fetch;
}

/** Looked up now, since a caller may go on to make a wrapper the global one. */
function globalFetch(): Fetch {
  return globalThis.fetch.bind(globalThis);
}

function variable(name: string): string | undefined {
  return (globalThis as { process?: { env?: Record<string, string | undefined> } }).process?.env?.[name];
}

/** A client of the service. One is enough for a process. */
export class Compactor {
  readonly #service: Service;
  readonly #preparer: Preparer;

  constructor(options: CompactorOptions = {}) {
    this.#service = new Service({
      url: options.url || variable("COMPACTOR_URL") || "http://127.0.0.1:8080",
      token: (options.token || variable("COMPACTOR_TOKEN"))?.trim(),
      timeoutMs: options.timeoutMs ?? 30_000,
      retryForMs: options.retryForMs ?? 300_000,
      fetch: options.fetch ?? globalFetch(),
      warn: (message) => (options.logger ?? console).warn(message),
    });
    this.#preparer = new Preparer(this.#service, options.memoryBytes ?? 64 << 20);
  }

  /** Makes the `fetch` for a provider's SDK. It is cheap, since all share their memory. */
  fetch({ fetch = globalFetch(), ...terms }: FetchOptions = {}): Fetch {
    return wrap(fetch, this.#service, this.#preparer, terms);
  }

  session<Item extends object = Json>(id: string): Session<Item> {
    return new Session(this.#service, id);
  }
}
