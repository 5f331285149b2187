// One item, as a card.
import { button, fill, h, link } from '../dom.js';
import { badge, count, number } from '../figures.js';
import { pin, unpin } from './actions.js';
import { highlighted } from './highlight.js';

const SHOWN_CHARACTERS = 900;
const SHOWN_LINES = 10;
const MOST_LINKS = 12;

/** For each role, its name and the kind of the breakdown whose colour it takes. */
const ROLES = {
  tools: ['Tool definitions', 'tools'],
  system: ['System prompt', 'instructions'],
  instruction: ['Instruction', 'instructions'],
  setting: ['Setting', 'instructions'],
  checkpoint: ['Checkpoint', 'checkpoint'],
  user: ['User', 'user'],
  model: ['Model', 'model'],
  result: ['Tool result', 'results'],
};
const LABELS = { thought: 'Thinking', call: 'Calls', error: 'Error', media: 'Attached', unknown: 'Part of type' };
const CODE = ['call', 'result', 'error', 'unknown'];

/** Text of which only the start is in the page until the reader asks for the rest. */
function foldable(text, code, { chosen, words }) {
  let open = chosen;
  const start = text
    .slice(0, SHOWN_CHARACTERS)
    .split('\n')
    .slice(0, SHOWN_LINES)
    .join('\n')
    .replace(/\p{Cs}$/u, '');
  const block = h('div', { class: code ? 'text code' : 'text', dir: code ? 'ltr' : 'auto' });
  if (text.length - start.length < 80) return fill(block, highlighted(text, words));
  const toggle = button('', () => set(!open), { class: 'quiet' });
  function set(whole) {
    open = whole;
    fill(block, highlighted(open ? text : `${start}…`, words));
    toggle.textContent = open ? 'Show less' : `Show all ${count(text.length, 'character')}`;
    toggle.ariaExpanded = String(open);
  }
  set(open);
  return [block, toggle];
}

function part({ type, name, text }, role, marked) {
  return h(
    'div',
    { class: `part part-${type}` },
    LABELS[type] &&
      h('div', { class: 'label' }, LABELS[type], name && [' ', h('code', {}, highlighted(name, marked.words))]),
    text !== '' && foldable(text, role === 'tools' || CODE.includes(type), marked),
  );
}

function pinButton(scope, { pinned, seq }) {
  const verb = pinned ? 'Unpin' : 'Pin';
  return button(verb, () => (pinned ? unpin : pin)(scope, seq), {
    class: 'quiet pin',
    'aria-label': `${verb} item ${seq}`,
  });
}

export const itemLink = ({ id }, seq, text = `#${seq}`, style = null) =>
  h('a', { class: style, href: link({ session: id, tab: 'history', seq }) }, text);

/** Links to the first few of these items. */
export function itemLinks(scope, seqs) {
  const links = seqs.slice(0, MOST_LINKS).map((seq, i) => [i > 0 && ', ', itemLink(scope, seq)]);
  return [links, seqs.length > MOST_LINKS && ` and ${number(seqs.length - MOST_LINKS)} more`];
}

/** `marked` tells whether this is the `chosen` item that the reader came for, the `words` to highlight, and a `note`. */
export function passage(scope, row, marked) {
  const results = row.role === 'user' && row.parts.some(({ type }) => type === 'result' || type === 'error');
  const [name, kind] = ROLES[results ? 'result' : row.role] ?? ['Other', 'other'];
  // Dozens of tool definitions fold as one text.
  const parts =
    row.role === 'tools' ? [{ type: 'text', text: row.parts.map(({ text }) => text).join('\n') }] : row.parts;
  return h(
    'article',
    { class: `passage kind-${kind} ${marked.chosen ? 'chosen' : ''}`, 'data-seq': row.seq, tabindex: -1 },
    h(
      'header',
      {},
      h('h3', {}, name),
      row.seq != null && h('span', { class: 'muted' }, `#${row.seq}`),
      h('span', { class: 'muted' }, count(row.tokens, 'token')),
      row.pinned && badge('pinned', 'busy'),
      row.seq == null && ['user', 'result'].includes(row.role) && badge('added by the service'),
      row.shortened && itemLink(scope, row.seq, 'shortened: see original', 'badge degraded'),
      marked.note,
      row.seq != null && scope.caller.scope === 'write' && pinButton(scope, row),
    ),
    parts.map((each) => part(each, row.role, marked)),
  );
}
