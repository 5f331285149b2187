// The list of sessions.
import { button, fill, h, link, report } from './dom.js';
import { count, number, percent, status, time } from './figures.js';

const ROWS = 100;
/** The API filters by prefix only, so a filter by status reads this many sessions for each page that it shows. */
const SCAN = 1000;

function row(session) {
  const full = percent(session.tokens, session.limit);
  return h('tr', {},
    h('th', { scope: 'row' }, h('a', { href: link({ session: session.session_id }) }, session.session_id)),
    h('td', { class: 'fullness' }, h('div', {},
      h('span', { class: `gauge ${session.status}` }, h('span', { style: { width: full } })),
      h('b', {}, full),
      h('span', { class: 'muted' }, `${number(session.tokens)} of ${number(session.limit)}`))),
    h('td', { class: 'state' }, status(session)),
    h('td', { class: 'figure' }, number(session.last_seq)),
    h('td', { class: 'figure' }, number(session.generation)),
    h('td', { class: 'figure muted' }, time(session.updated_at)));
}

export function listView(api) {
  const prefix = h('input', { type: 'search', maxlength: 256, placeholder: 'Id starts with…', 'aria-label': 'Id starts with' });
  const wanted = h('select', { 'aria-label': 'Status' },
    h('option', { value: '' }, 'Any status'),
    ['ok', 'degraded', 'over_limit', 'compacting'].map((value) => h('option', { value }, value.replace('_', ' '))));
  const alert = h('p', { class: 'alert', role: 'alert' });
  const body = h('tbody');
  const tally = h('span', { class: 'muted' }, 'Loading…');
  let cursors = [];
  let next;
  let asked = 0;
  let shown;

  const turn = (to) => {
    cursors = to;
    return refresh();
  };
  const earlier = button('Previous', () => turn(cursors.slice(0, -1)), { hidden: true });
  const later = button('Next', () => turn([...cursors, next]), { hidden: true });

  async function refresh() {
    const mine = ++asked;
    const state = wanted.value;
    const page = await api.get('', { prefix: prefix.value, after: cursors.at(-1), limit: state ? SCAN : ROWS });
    if (mine !== asked) return;
    const matches = page.data.filter((each) => !state || each.status === state || each[state] === true);
    const sessions = matches.slice(0, ROWS);
    next = (matches.length > ROWS ? sessions : page.data).at(-1)?.session_id;
    earlier.hidden = cursors.length === 0;
    later.hidden = !page.has_more && matches.length <= ROWS;
    const filtered = prefix.value || state || cursors.length > 0;
    if (sessions.length > 0) tally.textContent = count(sessions.length, 'session') + (later.hidden ? '' : ', and more');
    else if (!later.hidden) tally.textContent = `None among these ${number(page.data.length)}; more follow.`;
    else tally.textContent = filtered ? 'No session matches.' : 'No sessions yet. One appears here with its first event.';
    draw(sessions);
  }

  function draw(sessions) {
    const text = JSON.stringify(sessions);
    if (text === shown) return;
    shown = text;
    const focused = body.contains(document.activeElement) && document.activeElement.hash;
    fill(body, sessions.map(row));
    [...body.querySelectorAll('a')].find((anchor) => anchor.hash === focused)?.focus({ preventScroll: true });
  }

  function filter() {
    history.replaceState(null, '', link({ prefix: prefix.value, status: wanted.value }));
    turn([]).catch(report);
  }

  prefix.addEventListener('input', filter);
  wanted.addEventListener('change', filter);
  const headings = ['Session', 'Context', 'Status', 'Items', 'Checkpoints', 'Updated'];
  return {
    element: h('div', {},
      h('div', { class: 'title' }, h('h1', {}, 'Sessions'), h('div', { class: 'actions' }, prefix, wanted)),
      alert,
      h('div', { class: 'card flush' },
        h('table', { class: 'sessions' },
          h('thead', {}, h('tr', {}, headings.map((text, i) => h('th', { scope: 'col', class: i > 2 && 'figure' }, text)))),
          body),
        h('div', { class: 'pager' }, tally, earlier, later))),
    show(place) {
      prefix.value = place.prefix ?? '';
      wanted.value = place.status ?? '';
      api.poll(refresh, alert);
    },
  };
}
