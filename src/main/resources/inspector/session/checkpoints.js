// One checkpoint: why it came, what it changed, and its text beside the originals.
import { button, fill, go, h, link, missing, muted, numberIn } from '../dom.js';
import { badge, count, number, time } from '../figures.js';
import { cause, isRewind, label, moves, replaced, span } from './explain.js';
import { pages } from './pages.js';
import { itemLinks } from './passage.js';

const SOURCES = { model: 'written by a model', local: 'a digest, written by code', provider: 'by the provider' };

const prose = (text, otherwise, style) =>
  text ? h('div', { class: style, dir: 'auto', tabindex: 0 }, text) : muted(otherwise);

function effects(scope, checkpoint, range, moved) {
  const earlier = range?.after > 0 ? ', and still stands for all before' : '';
  const lines = [
    range && `It replaces ${span(range.after, range.through)}${earlier}.`,
    ...moved.map(({ verb, seqs }) => [`It ${verb} `, itemLinks(scope, seqs), '.']),
    range && checkpoint.kept.length > 0 && ['The model still sees ', itemLinks(scope, checkpoint.kept), '.'],
  ].filter(Boolean);
  const unchanged = isRewind(checkpoint) ? 'It hides no item.' : 'No item leaves the context or returns to it.';
  return h(
    'ul',
    { class: 'effects' },
    (lines.length > 0 ? lines : [unchanged]).map((line) => h('li', {}, line)),
  );
}

function text(checkpoint) {
  return h(
    'section',
    { class: 'card kept', 'aria-label': 'What the model got' },
    h(
      'div',
      { class: 'heading' },
      h('h2', {}, 'Summary'),
      checkpoint.summary && SOURCES[checkpoint.source] ? badge(SOURCES[checkpoint.source]) : null,
    ),
    prose(checkpoint.summary, 'No summary.', 'text summary'),
    h('div', { class: 'heading' }, h('h2', {}, 'Working state')),
    prose(checkpoint.working_state, 'No rules, answers or plan.', 'text working-state'),
    h('div', { class: 'heading' }, h('h2', {}, 'References')),
    prose(checkpoint.references, 'No references.', 'text code references'),
  );
}

/** The originals that it replaced, or else the stretch in which it moved single items. Null if there are neither. */
function originalsOf(scope, place, checkpoint, range, moved) {
  const seqs = moved.flatMap((move) => move.seqs).sort((a, b) => a - b);
  if (!range && seqs.length === 0) return null;
  const note = ({ seq }) => {
    const move = moved.find((each) => each.seqs.includes(seq));
    return move ? badge(move.note, 'degraded') : checkpoint.kept.includes(seq) && badge('stays in the context', 'ok');
  };
  const query = { of: 'items', generation: checkpoint.generation };
  return pages(scope, place, query, { ...(range ?? { after: seqs[0] - 1, through: seqs.at(-1) }), note });
}

function detail(scope, place, checkpoint, previous) {
  const range = replaced(checkpoint, previous);
  const moved = moves(checkpoint, previous);
  const originals = originalsOf(scope, place, checkpoint, range, moved);
  return {
    refresh: originals?.refresh,
    element: h(
      'div',
      {},
      h(
        'p',
        { class: 'change' },
        h('b', {}, `${number(checkpoint.tokens_before)} → ${count(checkpoint.tokens_after, 'token')}`),
        h('span', {}, cause(checkpoint)),
        h('span', { class: 'muted' }, time(checkpoint.created_at)),
      ),
      effects(scope, checkpoint, range, moved),
      h(
        'div',
        { class: 'sides' },
        text(checkpoint),
        originals &&
          h(
            'section',
            { class: 'originals' },
            h('h2', {}, range ? 'The originals that it replaced' : 'The originals that it changed'),
            originals.element,
          ),
      ),
    ),
  };
}

export function checkpointsTab(scope, place) {
  const all = scope.timeline.checkpoints;
  const at = (generation) => ({ session: scope.id, tab: 'checkpoints', generation });
  const picker = h('select', { id: 'checkpoint', 'aria-label': 'Checkpoint', onchange: () => go(at(picker.value)) });
  const previous = button('Previous', () => go(at(wanted - 1)), { id: 'previous' });
  const next = button('Next', () => go(at(wanted + 1)), { id: 'next' });
  const bar = h('div', { class: 'actions picker' }, picker, previous, next);
  const body = h('div');
  let wanted = numberIn(place.generation);
  let shown;

  function absence() {
    if (wanted === undefined) return muted('No checkpoint yet: the model still sees every item.');
    return missing(
      `There is no checkpoint ${place.generation}. This session has ${count(all.length, 'checkpoint')}. `,
      all.length > 0 && h('a', { href: link(at(all.length)) }, 'Show the last'),
    );
  }

  function draw() {
    for (const each of all.slice(picker.length)) {
      picker.append(h('option', { value: each.generation }, label(each, all[each.generation - 2])));
    }
    wanted ??= all.at(-1)?.generation;
    const checkpoint = all[wanted - 1];
    bar.hidden = all.length === 0;
    picker.value = wanted;
    previous.disabled = !checkpoint || wanted === 1;
    next.disabled = !checkpoint || wanted === all.length;
    if (shown) return;
    shown = checkpoint && detail(scope, { ...place, generation: wanted }, checkpoint, all[wanted - 2]);
    fill(body, shown?.element ?? absence());
  }

  draw();
  return {
    element: h('div', {}, bar, body),
    async refresh() {
      draw();
      await shown?.refresh?.();
    },
  };
}
