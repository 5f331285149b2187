// A list of passages of any length, one page at a time. The page is in the address.
import { button, fill, go, h, missing, muted } from '../dom.js';
import { bestMark } from './highlight.js';
import { passage } from './passage.js';

const ROWS = 50;

/**
 * `query` goes to /passages. Only positions above `after` and up to `through` are shown. The page is the one that `place`
 * names, or starts at the `chosen` item. The last page follows the list's end as it grows. `note` gives a row's badge.
 */
export function pages(scope, place, query, { after = 0, through = Infinity, chosen, note } = {}) {
  const forwards = place.order !== 'desc';
  const beyondEnd = through === Infinity ? null : through + 1;
  const edge = forwards ? after : beyondEnd;
  const from = chosen ? chosen - 1 : (place.after ?? edge);
  const turned = String(from) !== String(edge);
  const list = h('div', { class: 'passages' }, muted('Loading…'));
  let rows;
  let cards = new Map();

  const turn = (label, to) =>
    button(label, () => go({ session: scope.id, tab: place.tab, generation: place.generation, ...to() }));
  const controls = () => [
    turn('First', () => ({ order: 'asc' })),
    turn('Earlier', () => ({ after: rows[0]?.position, order: 'desc' })),
    turn('Later', () => ({ after: rows.at(-1)?.position, order: 'asc' })),
    turn('Last', () => ({ order: 'desc' })),
  ];
  const bars = ['above', 'below'].map((where) =>
    h('nav', { class: 'pager', hidden: true, 'aria-label': `Pages, ${where}` }, controls()),
  );
  const element = h('div', { class: 'pages' }, bars[0], list, bars[1]);

  async function refresh() {
    const page = await scope.api.get('/passages', { ...query, after: from, order: place.order, limit: ROWS });
    const within = page.data.filter((row) => row.position > after && row.position <= through);
    const more =
      page.has_more &&
      within.length === page.data.length &&
      within.at(-1)?.position !== (forwards ? through : after + 1);
    const arriving = !rows;
    rows = forwards ? within : within.reverse();
    const [earlier, later] = forwards ? [turned, more] : [more, turned];
    for (const bar of bars) {
      bar.hidden = !earlier && !later;
      for (const [i, control] of [...bar.children].entries()) control.disabled = !(i < 2 ? earlier : later);
    }
    draw();
    if (arriving && (chosen || place.order)) bringIntoView();
  }

  function bringIntoView() {
    const card = list.firstElementChild;
    card.focus({ preventScroll: true });
    (chosen ? element.parentElement : element).scrollIntoView({ block: 'start' });
    const mark = bestMark(card);
    if (mark?.getBoundingClientRect().bottom > innerHeight * 0.8) mark.scrollIntoView({ block: 'center' });
  }

  /** A card that has not changed stays in the page, with its selection, its focus and what is unfolded. */
  function draw() {
    const focused = list.contains(document.activeElement) && document.activeElement.closest('article').dataset.seq;
    cards = new Map(
      rows.map((row) => {
        const marked = { chosen: row.seq === chosen, words: row.seq === chosen ? place.q : null, note: note?.(row) };
        const key = [
          row.position,
          row.seq,
          row.pinned,
          row.shortened,
          marked.note?.textContent,
          ...row.parts.map((part) => part.text),
        ].join('\n');
        return [key, cards.get(key) ?? passage(scope, row, marked)];
      }),
    );
    const wanted = [...cards.values()];
    for (const card of [...list.children]) if (!wanted.includes(card)) card.remove();
    for (const [i, card] of wanted.entries())
      if (list.children[i] !== card) list.insertBefore(card, list.children[i] ?? null);
    if (wanted.length === 0)
      fill(list, turned ? missing('The list has no such page, or has become shorter.') : muted('No items.'));
    if (focused && !list.contains(document.activeElement)) list.querySelector(`[data-seq="${focused}"] .pin`)?.focus();
  }

  return { element, refresh };
}
