// A list of passages of any length, one page at a time.
import { button, fill, h } from './dom.js';
import { passage } from './passage.js';

const ROWS = 50;

/**
 * `query` goes to /passages. Only positions above `after` and up to `through` are shown, and the first page starts at
 * `chosen`, if there is one. The last page follows the list's end as it grows.
 */
export function pages(scope, query, { after = 0, through = Infinity, chosen } = {}) {
  const list = h('div', { class: 'passages' });
  let place = { after: chosen ? chosen - 1 : after, order: 'asc' };
  let rows = [];
  let cards = new Map();
  let asked = 0;

  const go = (to) => async () => {
    place = to();
    await refresh();
    element.scrollIntoView({ block: 'start' });
    list.firstElementChild?.focus({ preventScroll: true });
  };
  const start = () => ({ after, order: 'asc' });
  const end = () => ({ after: through === Infinity ? null : through + 1, order: 'desc' });
  const controls = () => [
    button('First', go(start)),
    button('Earlier', go(() => (rows.length ? { after: rows[0].position, order: 'desc' } : end()))),
    button('Later', go(() => (rows.length ? { after: rows.at(-1).position, order: 'asc' } : end()))),
    button('Last', go(end)),
  ];
  const bars = ['above', 'below'].map((where) => h('nav', { class: 'pager', hidden: true, 'aria-label': `Pages, ${where}` }, controls()));
  const element = h('div', { class: 'pages' }, bars[0], list, bars[1]);

  async function refresh() {
    const mine = ++asked;
    const page = await scope.api.get('/passages', { ...query, ...place, limit: ROWS });
    if (mine !== asked) return;
    const within = page.data.filter((row) => row.position > after && row.position <= through);
    const forwards = place.order === 'asc';
    const edge = within.at(-1)?.position;
    const more = page.has_more && within.length === page.data.length && edge !== (forwards ? through : after + 1);
    const turned = place.after !== (forwards ? start() : end()).after;
    // A compaction has made the list shorter than the page that was shown.
    if (within.length === 0 && turned) {
      place = start();
      return refresh();
    }
    rows = forwards ? within : within.reverse();
    const [earlier, later] = forwards ? [turned, more] : [more, turned];
    for (const bar of bars) {
      bar.hidden = !earlier && !later;
      [earlier, earlier, later, later].forEach((possible, i) => (bar.children[i].disabled = !possible));
    }
    draw();
  }

  /** A card that has not changed stays in the page, with its selection, its focus and what is unfolded. */
  function draw() {
    const focused = list.contains(document.activeElement) && document.activeElement.closest('article').dataset.seq;
    cards = new Map(rows.map((row) => {
      const key = [row.position, row.seq, row.pinned, row.shortened, ...row.parts.map((part) => part.text)].join('\n');
      return [key, cards.get(key) ?? passage(scope, row, row.seq === chosen)];
    }));
    const wanted = [...cards.values()];
    [...list.children].filter((card) => !wanted.includes(card)).forEach((card) => card.remove());
    wanted.forEach((card, i) => list.children[i] !== card && list.insertBefore(card, list.children[i] ?? null));
    if (wanted.length === 0) fill(list, h('p', { class: 'muted' }, 'No items.'));
    if (focused && !list.contains(document.activeElement)) list.querySelector(`[data-seq="${focused}"] .pin`)?.focus();
  }

  return { element, refresh };
}
