// The list of sessions. Its filter and its page are in the address.
import { fill, h, link, muted, update } from './dom.js';
import { count, number } from './figures.js';
import { visible } from './ids.js';
import { poll } from './poll.js';
import { sessionTable } from './table.js';
import { welcome } from './welcome.js';

const ROWS = 100;
/** The API filters by prefix and status. For any other filter, one page looks through this many sessions at most. */
const MOST_SCANNED = 10_000;

const STATES = new Map([
  ['', { name: 'Any status' }],
  ['unhealthy', { name: 'Unhealthy', status: 'degraded,over_limit' }],
  ['degraded', { name: 'Degraded', status: 'degraded' }],
  ['over_limit', { name: 'Over limit', status: 'over_limit' }],
  ['ok', { name: 'Ok', status: 'ok' }],
  ['compacting', { name: 'Compacting', holds: (session) => session.compacting }],
]);

/** For each page that was reached by Next, the `after` of the page before. */
const earlierPages = new Map();

/** One page of matches, and the id that the next page follows. It stops early once it is no longer `wanted`. */
async function find(api, place, wanted) {
  const { status, holds } = STATES.get(place.status ?? '') ?? { status: place.status };
  const text = place.q?.toLowerCase() ?? '';
  const query = { prefix: place.prefix, after: place.after, status, limit: text || holds ? 1000 : ROWS };
  const matches = [];
  let scanned = 0;
  let next;
  for await (const page of api.pages('/sessions', 'session_id', query)) {
    matches.push(
      ...page.data.filter((each) => each.session_id.toLowerCase().includes(text) && (!holds || holds(each))),
    );
    scanned += page.data.length;
    next = page.has_more ? page.data.at(-1)?.session_id : undefined;
    if (matches.length >= ROWS || scanned >= MOST_SCANNED || !wanted()) break;
  }
  const sessions = matches.slice(0, ROWS);
  return { sessions, scanned, next: matches.length > ROWS ? sessions.at(-1).session_id : next };
}

function tally({ sessions, scanned, next }, place, caller) {
  if (!next) return sessions.length > 0 ? count(sessions.length, 'session') : 'No session matches.';
  if (sessions.length === ROWS) return `${count(ROWS, 'session')}, and more`;
  const prefix = place.q?.startsWith(caller.prefix) ? place.q : caller.prefix + place.q;
  return [
    `${number(sessions.length)} among these ${count(scanned, 'session')}; more follow. `,
    place.q && h('a', { href: link({ prefix, status: place.status }) }, `Go to ids that start with ${prefix}`),
  ];
}

function pager(found, place, caller) {
  const to = (label, after, onclick) => h('a', { class: 'button', href: link({ ...place, after }), onclick }, label);
  return h(
    'div',
    { class: 'pager' },
    h('span', { class: 'muted' }, tally(found, place, caller)),
    place.after && to(earlierPages.has(place.after) ? 'Previous' : 'First', earlierPages.get(place.after)),
    found.next && to('Next', found.next, () => earlierPages.set(found.next, place.after)),
  );
}

function results(found, place, caller) {
  if (found.sessions.length === 0 && !(place.q || place.prefix || place.status || place.after)) return welcome(caller);
  return [
    place.prefix &&
      muted(
        'Only ids that start with ',
        h('code', {}, visible(place.prefix)),
        '. ',
        h('a', { href: link({ q: place.q, status: place.status }) }, 'Show all'),
      ),
    h(
      'div',
      { class: 'card flush' },
      found.sessions.length > 0 && sessionTable(found.sessions, caller),
      pager(found, place, caller),
    ),
    found.sessions.length > 0 &&
      muted("Spent and Saved are costs of input and summaries, in the currency of each policy's prices."),
  ];
}

export function listView(api) {
  const text = h('input', {
    type: 'search',
    maxlength: 256,
    placeholder: 'Any part of an id',
    'aria-label': 'Any part of an id',
  });
  const state = h(
    'select',
    { 'aria-label': 'Status' },
    [...STATES].map(([value, { name }]) => h('option', { value }, name)),
  );
  const panel = h('div');
  let place;

  const { alert, wake } = poll(api.signal, async () => {
    const [asked, body] = [place, panel.firstChild];
    const [caller, found] = await Promise.all([api.caller(), find(api, asked, () => asked === place)]);
    update(body, found, () => results(found, asked, caller));
  });

  function filter() {
    history.replaceState(null, '', link({ q: text.value, prefix: place.prefix, status: state.value }));
    dispatchEvent(new HashChangeEvent('hashchange'));
  }

  text.addEventListener('input', filter);
  state.addEventListener('change', filter);
  return {
    element: h(
      'div',
      {},
      h('div', { class: 'title' }, h('h1', {}, 'Sessions'), h('div', { class: 'actions' }, text, state)),
      alert,
      panel,
    ),
    show(next) {
      place = next;
      if (text.value !== (place.q ?? '')) text.value = place.q ?? '';
      state.value = place.status ?? '';
      fill(panel, h('div', {}, muted('Loading…')));
      wake();
    },
  };
}
