// The public HTTP API. Paths are relative, so the page also works behind a proxy that adds a prefix.

const TOKEN = 'compactor-token';
const OVERDUE_MILLIS = 4000;
/** A little longer than the service itself waits for a write. */
const TIMEOUT_MILLIS = 35_000;

/** The bearer token lives as long as the tab, and is never part of a URL. */
export const token = {
  get: () => sessionStorage.getItem(TOKEN),
  set: (value) => sessionStorage.setItem(TOKEN, value),
  forget: () => sessionStorage.removeItem(TOKEN),
};

const failure = (message, status) => Object.assign(new Error(message), { status });

const overdue = new Set();

/** Awaits a call. The event `overdue` tells whether any call has been out for long. */
async function watched(call) {
  const announce = () => dispatchEvent(new CustomEvent('overdue', { detail: overdue.size > 0 }));
  const timer = setTimeout(() => {
    overdue.add(call);
    announce();
  }, OVERDUE_MILLIS);
  try {
    return await call;
  } finally {
    clearTimeout(timer);
    if (overdue.delete(call)) announce();
  }
}

/** The calls of one view. They all end when its signal is aborted. */
export class Api {
  #caller;

  constructor(signal, base = 'v1') {
    this.signal = signal;
    this.base = base;
  }

  session(id) {
    return new Api(this.signal, `${this.base}/sessions/${encodeURIComponent(id)}`);
  }

  /** What the token may do. */
  async caller() {
    this.#caller ??= await this.get('/caller');
    return this.#caller;
  }

  get(path, query = {}) {
    const given = new URLSearchParams(Object.entries(query).filter(([, value]) => value != null));
    return watched(this.#call('GET', `${path}?${given}`));
  }

  post(event) {
    return watched(this.#call('POST', '/events', JSON.stringify({ ...event, create: false })));
  }

  delete() {
    return watched(this.#call('DELETE', ''));
  }

  /** The pages of a list, in which each row's `cursor` field leads to the rows after it. */
  async *pages(path, cursor, query) {
    for (let after = query.after, more = true; more; ) {
      const page = await this.get(path, { ...query, after });
      yield page;
      after = page.data.at(-1)?.[cursor];
      more = page.has_more && page.data.length > 0;
    }
  }

  /** Adds to `rows` all that follow its last one in a paged list. */
  async extend(rows, path, cursor, query) {
    for await (const page of this.pages(path, cursor, { ...query, after: rows.at(-1)?.[cursor] })) {
      rows.push(...page.data);
    }
    return rows;
  }

  async #call(method, path, body) {
    const headers = token.get() ? { Authorization: `Bearer ${token.get()}` } : {};
    const signal = AbortSignal.any([this.signal, AbortSignal.timeout(TIMEOUT_MILLIS)]);
    const response = await fetch(this.base + path, { method, headers, body, signal }).catch(() => null);
    const answer = await response?.json().catch(() => null);
    this.signal.throwIfAborted();
    if (signal.aborted) throw failure('The service did not answer in time.');
    if (!response) throw failure('The service cannot be reached.');
    if (response.status === 401) dispatchEvent(new Event('unauthorized'));
    if (response.ok && (answer || response.status === 204)) return answer;
    const message = answer?.error?.message ?? `the service answered ${response.status}`;
    throw failure(`${message[0].toUpperCase()}${message.slice(1)}.`, response.status);
  }
}
