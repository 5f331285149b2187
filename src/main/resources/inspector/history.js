// Every original on the current branch, and search.
import { button, fill, h, link, report } from './dom.js';
import { count } from './figures.js';
import { pages } from './pages.js';

const HITS = 50;

function highlighted(text, query) {
  const words = query.trim().split(/\s+/).map((word) => word.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&'));
  return text.split(new RegExp(`(${words.join('|')})`, 'i')).map((piece, i) => (i % 2 ? h('mark', {}, piece) : piece));
}

export function historyTab(scope) {
  const input = h('input', { type: 'search', maxlength: 1000, placeholder: 'Search every original', 'aria-label': 'Search the history' });
  const body = h('div');
  const here = { session: scope.id, tab: 'history' };
  let originals;
  let showing;

  async function search(place) {
    const page = await scope.api.get('/search', { q: place.q, limit: HITS, before: place.before });
    if (showing !== place) return;
    const oldest = Math.min(...page.data.map((hit) => hit.seq));
    const found = page.data.length ? `${count(page.data.length, 'hit')}, best first.` : 'Nothing was found.';
    const rest = page.has_more ? ' There may be more: add a word, or look further back.' : '';
    fill(body,
      h('p', { class: 'muted', role: 'status' }, found + rest),
      h('ol', { class: 'hits' }, page.data.map((hit) => h('li', {},
        h('a', { href: link({ ...here, seq: hit.seq }) }, `#${hit.seq}`),
        h('div', { class: 'text' }, highlighted(hit.excerpt, place.q))))),
      page.has_more && page.data.length > 0
        && button(`Search before #${oldest}`, () => (location.hash = link({ ...here, q: place.q, before: oldest }))));
  }

  async function browse(place) {
    const chosen = /^[1-9]\d{0,14}$/.test(place.seq) ? Number(place.seq) : undefined;
    originals = pages(scope, { of: 'items' }, { chosen });
    fill(body, originals.element);
    await originals.refresh();
    body.querySelector('.chosen')?.focus();
  }

  function show(place) {
    showing = place;
    originals = null;
    input.value = place.q ?? '';
    (place.q?.trim() ? search(place) : browse(place)).catch(report);
  }

  const submit = (event) => {
    event.preventDefault();
    const next = { ...here, q: input.value };
    if (location.hash === link(next)) show(next);
    else location.hash = link(next);
  };
  return {
    element: h('div', {}, h('form', { class: 'actions search', role: 'search', onsubmit: submit }, input, h('button', {}, 'Search')), body),
    refresh: async () => originals?.refresh(),
    show,
  };
}
