// The public HTTP API. Paths are relative, so the page also works behind a proxy that adds a prefix.

const TOKEN = 'compactor-token';
const POLL_MILLIS = 1000;

/** The bearer token lives as long as the tab, and is never part of a URL. */
export const token = {
  get: () => sessionStorage.getItem(TOKEN),
  set: (value) => sessionStorage.setItem(TOKEN, value),
  forget: () => sessionStorage.removeItem(TOKEN),
};

const failure = (message, status) => Object.assign(new Error(message), { status });

/** The calls of one view. They all end when its signal is aborted. */
export class Api {
  constructor(signal, base = 'v1/sessions') {
    this.signal = signal;
    this.base = base;
  }

  session(id) {
    return new Api(this.signal, `${this.base}/${encodeURIComponent(id)}`);
  }

  get(path, query = {}) {
    const given = new URLSearchParams(Object.entries(query).filter(([, value]) => value != null));
    return this.#call('GET', `${path}?${given}`);
  }

  post(event) {
    return this.#call('POST', '/events', JSON.stringify({ ...event, create: false }));
  }

  delete() {
    return this.#call('DELETE', '');
  }

  /** Adds to `rows` all that follow its last one in a paged list. */
  async extend(rows, path, cursor, limit) {
    for (let more = true; more; ) {
      const page = await this.get(path, { after: rows.at(-1)?.[cursor], limit });
      rows.push(...page.data);
      more = page.has_more;
    }
  }

  /** Runs `refresh` while the tab is visible, and shows its failure in `alert`. A slow service is asked less often. */
  async poll(refresh, alert) {
    for (let first = true; !this.signal.aborted; first = false) {
      const started = performance.now();
      if (first || !document.hidden) {
        const trouble = await refresh().then(() => '', (error) => error.message);
        if (alert.textContent !== trouble) alert.textContent = trouble;
      }
      const pause = Math.min(10 * POLL_MILLIS, Math.max(POLL_MILLIS, performance.now() - started));
      await new Promise((resolve) => setTimeout(resolve, pause));
    }
  }

  async #call(method, path, body) {
    const headers = token.get() ? { Authorization: `Bearer ${token.get()}` } : {};
    const response = await fetch(this.base + path, { method, headers, body, signal: this.signal }).catch(() => null);
    const answer = await response?.json().catch(() => null);
    this.signal.throwIfAborted();
    if (!response) throw failure('The service cannot be reached.');
    if (response.status === 401) dispatchEvent(new Event('unauthorized'));
    if (response.ok && (answer || response.status === 204)) return answer;
    const message = answer?.error?.message ?? `the service answered ${response.status}`;
    throw failure(`${message[0].toUpperCase()}${message.slice(1)}.`, response.status);
  }
}
