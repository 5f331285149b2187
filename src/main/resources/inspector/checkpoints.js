// One checkpoint's summary and references, beside the originals that they replaced.
import { button, fill, h, link, report } from './dom.js';
import { badge, count, number, time } from './figures.js';
import { pages } from './pages.js';

const REASONS = {
  threshold: 'The context reached the trigger',
  emergency: 'The context reached the emergency level',
  manual: 'Compacted on request',
  rewind: 'The session was rewound',
  pin: 'A pin changed',
  instructions: 'The system prompt or the tools changed',
  provider: 'The provider compacted the context',
  idle: 'Compacted while the agent paused',
  cost: 'Reading old history had cost as much as compacting it',
};
const SOURCES = { model: 'written by a model', local: 'a digest, written by code', provider: 'by the provider' };

/** The seqs that a checkpoint newly stands for. One that only rearranges the context shows all that it inherits. */
function replaced(checkpoint, previous = { summarized_through: 0, hidden_through: 0 }) {
  const { summarized_through: summarized, hidden_through: hidden } = checkpoint;
  const [summarizes, hides] = [summarized > previous.summarized_through, hidden > previous.hidden_through];
  if (checkpoint.reason === 'rewind' || (!summarizes && !hides)) return { after: 0, through: hidden, inherited: true };
  return { after: summarizes ? previous.summarized_through : previous.hidden_through, through: hides ? hidden : summarized };
}

function scopeNote({ after, through, inherited }) {
  if (through === 0) return 'This checkpoint hides no item.';
  if (inherited) return `It hides nothing new. The summary still stands for the items up to #${through}.`;
  const earlier = after > 0 ? ', and through the previous summary all before them' : '';
  return `#${after + 1} to #${through}${earlier}. Pins and some user messages also stay verbatim.`;
}

const prose = (text, otherwise, style) =>
  (text ? h('div', { class: style, dir: 'auto', tabindex: 0 }, text) : h('p', { class: 'muted' }, otherwise));

export function checkpointsTab(scope) {
  const choose = (generation) => (location.hash = link({ session: scope.id, tab: 'checkpoints', generation }));
  const picker = h('select', { 'aria-label': 'Checkpoint', onchange: () => choose(picker.value) });
  const previous = button('Previous', () => choose(shown.generation - 1));
  const next = button('Next', () => choose(shown.generation + 1));
  const bar = h('div', { class: 'actions picker' }, picker, previous, next);
  const detail = h('div');
  let wanted;
  let shown;
  let originals;

  function draw(checkpoint, before) {
    const range = replaced(checkpoint, before);
    originals = range.through > 0 ? pages(scope, { of: 'items', generation: checkpoint.generation }, range) : null;
    fill(detail,
      h('p', { class: 'change' },
        h('b', {}, `${number(checkpoint.tokens_before)} → ${count(checkpoint.tokens_after, 'token')}`),
        h('span', { class: 'muted' }, `${REASONS[checkpoint.reason] ?? checkpoint.reason} · ${time(checkpoint.created_at)}`)),
      h('div', { class: 'sides' },
        h('section', { class: 'card kept', 'aria-label': 'What the model got' },
          h('div', { class: 'heading' }, h('h2', {}, 'Summary'), SOURCES[checkpoint.source] && badge(SOURCES[checkpoint.source])),
          prose(checkpoint.summary, 'No summary.', 'text summary'),
          h('div', { class: 'heading' }, h('h2', {}, 'Working state')),
          prose(checkpoint.working_state, 'No rules, answers or plan.', 'text working-state'),
          h('div', { class: 'heading' }, h('h2', {}, 'References')),
          prose(checkpoint.references, 'No references.', 'text code references')),
        h('section', { class: 'originals' },
          h('h2', {}, 'The originals that it replaced'),
          h('p', { class: 'muted' }, scopeNote(range)),
          originals?.element)));
  }

  async function refresh() {
    const all = scope.timeline.checkpoints;
    bar.hidden = all.length === 0;
    if (all.length === 0) return void fill(detail, h('p', { class: 'muted' }, 'No checkpoint yet: the model still sees every item.'));
    for (const each of all.slice(picker.length)) {
      picker.append(h('option', { value: each.generation }, `Checkpoint ${each.generation}: ${each.reason}, at #${each.head_seq}`));
    }
    const checkpoint = all[wanted - 1] ?? all.at(-1);
    picker.value = wanted = checkpoint.generation;
    previous.disabled = wanted === 1;
    next.disabled = wanted === all.length;
    if (checkpoint !== shown) draw((shown = checkpoint), all[wanted - 2]);
    await originals?.refresh();
  }

  return {
    element: h('div', {}, bar, detail),
    refresh,
    show(place) {
      wanted = Number(place.generation);
      refresh().catch(report);
    },
  };
}
