// What each tenant's sessions have spent and saved.
import { h, link, muted, update } from './dom.js';
import { badge, money, number, saving, total } from './figures.js';
import { tenantOf, visible } from './ids.js';
import { poll } from './poll.js';

const HEADINGS = ['Sessions', 'Model calls', 'Without compaction', 'With compaction', 'Saved'];

/** One sum for each tenant, and another for its sessions that are only observed. */
async function sums(api, caller) {
  const found = new Map();
  for await (const page of api.pages('/sessions', 'session_id', { limit: 1000 })) {
    for (const { session_id: id, account } of page.data.filter((each) => each.account)) {
      const group = { tenant: tenantOf(id, caller), observed: account.observed };
      const key = JSON.stringify(group);
      found.set(key, { ...group, sum: total([found.get(key)?.sum ?? {}, account, { sessions: 1 }]) });
    }
  }
  return [...found.values()].sort((a, b) => a.tenant.localeCompare(b.tenant) || a.observed - b.observed);
}

function row({ tenant, observed, sum }, caller) {
  const untenanted = caller.tenants.length > 0 ? 'No tenant' : 'All sessions';
  const would = observed ? 'would be ' : '';
  const saved = [would + money(sum.saved), saving(sum) && ` (${saving(sum)})`];
  const figures = [number(sum.sessions), number(sum.calls), money(sum.cost_without), would + money(sum.cost), saved];
  return h(
    'tr',
    {},
    h(
      'th',
      { scope: 'row' },
      tenant ? h('a', { href: link({ prefix: tenant }) }, visible(tenant)) : untenanted,
      observed && badge('only observed'),
    ),
    figures.map((figure, i) => h('td', { class: 'figure', 'data-label': HEADINGS[i] }, figure)),
  );
}

function table(rows, caller) {
  if (rows.length === 0) return muted('No sessions yet, so nothing is spent.');
  return h(
    'div',
    { class: 'card flush' },
    h(
      'table',
      { class: 'tenants' },
      h(
        'thead',
        {},
        h(
          'tr',
          {},
          h('th', { scope: 'col' }, 'Tenant'),
          HEADINGS.map((text) => h('th', { scope: 'col', class: 'figure' }, text)),
        ),
      ),
      h(
        'tbody',
        {},
        rows.map((each) => row(each, caller)),
      ),
    ),
  );
}

export function spendingView(api) {
  const body = h('div', {}, muted('Loading…'));
  const { alert, wake } = poll(api.signal, async () => {
    const caller = await api.caller();
    const rows = await sums(api, caller);
    update(body, rows, () => table(rows, caller));
  });
  return {
    element: h(
      'div',
      {},
      h('div', { class: 'title' }, h('h1', {}, 'Spending')),
      alert,
      body,
      muted(
        "The cost of the agents' input and of the summaries, at each session's prices and in their currency. Without compaction, each call would send the whole history. A tenant is a token's prefix. Deleted and expired sessions are not counted here; the metrics keep them.",
      ),
    ),
    show: wake,
  };
}
