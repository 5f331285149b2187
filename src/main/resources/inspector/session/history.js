// Every original on the current branch, and search.
import { fill, go, h, link, missing, muted, numberIn, update } from '../dom.js';
import { badge, count } from '../figures.js';
import { highlighted } from './highlight.js';
import { pages } from './pages.js';

const HITS = 50;

/** What compaction has made of an item of the current branch, if anything. */
function fate({ id, session, timeline }, seq) {
  const checkpoint = timeline.replacing(seq);
  if (!checkpoint) return timeline.isShortened(seq) && badge('shortened in the context', 'degraded');
  const { generation } = checkpoint;
  return h(
    'a',
    { class: 'badge fate', href: link({ session: id, tab: 'checkpoints', generation }) },
    `${session.account?.observed ? 'would be ' : ''}compacted away: see checkpoint ${generation}`,
  );
}

function hits(scope, place) {
  const element = h('div', {}, muted('Searching…'));
  const hit = ({ seq, excerpt }) =>
    h(
      'li',
      {},
      h('header', {}, h('a', { href: link({ ...place, seq }) }, `#${seq}`), fate(scope, seq)),
      h('div', { class: 'text' }, highlighted(excerpt, place.q)),
    );

  function draw({ data, has_more: more }) {
    const oldest = Math.min(...data.map(({ seq }) => seq));
    const found = data.length > 0 ? `${count(data.length, 'hit')}, best first.` : 'Nothing was found.';
    return [
      h(
        'p',
        { class: 'muted', role: 'status' },
        place.before && `Before #${place.before}: `,
        found,
        more && ' There may be more: add a word, or look further back.',
      ),
      h('ol', { class: 'hits' }, data.map(hit)),
      more &&
        data.length > 0 &&
        h('a', { class: 'button', href: link({ ...place, before: oldest }) }, `Search before #${oldest}`),
    ];
  }

  async function refresh() {
    const page = await scope.api.get('/search', { q: place.q, limit: HITS, before: place.before });
    update(element, [page, scope.session.generation], () => draw(page));
  }
  return { element, refresh };
}

/** The originals from the item that the address names, also if a rewind has left it behind. */
function fromItem(scope, place) {
  const chosen = numberIn(place.seq);
  const element = h('div', {}, muted('Loading…'));
  let originals;

  async function open() {
    const [first] = (await scope.api.get('/passages', { of: 'items', after: chosen - 1, limit: 1 })).data;
    const current = first?.seq === chosen;
    originals = current
      ? pages(scope, place, { of: 'items' }, { chosen, note: ({ seq }) => fate(scope, seq) })
      : pages(
          scope,
          place,
          { branch: 'all' },
          { chosen, after: chosen - 1, through: chosen, note: () => badge('left behind by a rewind', 'degraded') },
        );
    fill(
      element,
      place.q && h('p', {}, h('a', { href: link({ ...place, seq: null }) }, '← All hits')),
      originals.element,
    );
  }

  async function refresh() {
    const last = scope.session.last_seq;
    if (!(chosen >= 1 && chosen <= last)) {
      fill(
        element,
        missing(
          `There is no item #${place.seq}. This session has ${count(last, 'item')}. `,
          h('a', { href: link({ session: scope.id, tab: 'history' }) }, 'Show them'),
        ),
      );
      return;
    }
    if (!originals) await open();
    await originals.refresh();
  }
  return { element, refresh };
}

function bodyAt(scope, place) {
  if (place.seq !== undefined) return fromItem(scope, place);
  if (place.q?.trim()) return hits(scope, place);
  return pages(scope, place, { of: 'items' }, { note: ({ seq }) => fate(scope, seq) });
}

export function historyTab(scope, place) {
  const input = h('input', {
    id: 'query',
    type: 'search',
    maxlength: 1000,
    value: place.q,
    placeholder: 'Search every original',
    'aria-label': 'Search the history',
  });
  const body = bodyAt(scope, place);
  const submit = (event) => {
    event.preventDefault();
    go({ session: scope.id, tab: 'history', q: input.value });
  };
  return {
    element: h(
      'div',
      {},
      h(
        'form',
        { class: 'actions search', role: 'search', onsubmit: submit },
        input,
        h('button', { id: 'search' }, 'Search'),
      ),
      body.element,
    ),
    refresh: body.refresh,
  };
}
