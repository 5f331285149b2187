// What code carries past every cut, whatever the summary says.
import { h, link, muted, update } from '../dom.js';
import { span } from './explain.js';
import { itemLink, itemLinks } from './passage.js';

const FACT = /^- \[seq (\d+)\] (.*)$/s;

/** The working state has a heading for each kind of fact, and a line for each fact. */
function line(scope, text) {
  const fact = FACT.exec(text);
  return fact
    ? h('p', { class: 'fact' }, itemLink(scope, fact[1]), h('span', { class: 'text', dir: 'auto' }, fact[2]))
    : h('h3', {}, text);
}

function carried(scope, checkpoint) {
  if (!checkpoint?.hidden_through) return muted('Nothing needs carrying yet: no item has been compacted away.');
  const { generation, working_state: state, kept, references } = checkpoint;
  const card = (title, ...body) =>
    h('section', { class: 'card' }, h('div', { class: 'heading' }, h('h2', {}, title)), body);
  return [
    muted(
      `What the model still gets of ${span(0, checkpoint.hidden_through)}, beside `,
      h('a', { href: link({ session: scope.id, tab: 'checkpoints', generation }) }, 'the summary'),
      '. Code carries it from one checkpoint to the next. Each number leads to its source.',
    ),
    card(
      'Rules and working state',
      state ? state.split('\n').map((text) => line(scope, text)) : muted('No rules, answers or plan are carried.'),
    ),
    card('Items that stay', kept.length > 0 ? h('p', {}, itemLinks(scope, kept)) : muted('None.')),
    card('References', references ? h('div', { class: 'text code' }, references) : muted('None.')),
  ];
}

export function carriedTab(scope) {
  const element = h('div', { class: 'carried' });
  const refresh = () => {
    const checkpoint = scope.timeline.checkpoints.at(-1);
    update(element, checkpoint?.generation ?? 0, () => carried(scope, checkpoint));
  };
  return { element, refresh };
}
