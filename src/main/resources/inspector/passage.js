// One item, as a card.
import { button, fill, h, link, notify } from './dom.js';
import { badge, count } from './figures.js';

const SHOWN_CHARACTERS = 900;
const SHOWN_LINES = 10;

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
function foldable(text, code, open) {
  const start = text.slice(0, SHOWN_CHARACTERS).split('\n').slice(0, SHOWN_LINES).join('\n').replace(/\p{Cs}$/u, '');
  const block = h('div', { class: code ? 'text code' : 'text', dir: code ? 'ltr' : 'auto' });
  if (text.length - start.length < 80) return fill(block, text);
  const toggle = button('', () => set(!open), { class: 'quiet' });
  function set(whole) {
    open = whole;
    block.textContent = open ? text : `${start}…`;
    toggle.textContent = open ? 'Show less' : `Show all ${count(text.length, 'character')}`;
    toggle.ariaExpanded = String(open);
  }
  set(open);
  return [block, toggle];
}

function part({ type, name, text }, role, open) {
  return h('div', { class: `part part-${type}` },
    LABELS[type] && h('div', { class: 'label' }, LABELS[type], name && [' ', h('code', {}, name)]),
    text !== '' && foldable(text, role === 'tools' || CODE.includes(type), open));
}

function pinButton(api, row) {
  return button(row.pinned ? 'Unpin' : 'Pin', async () => {
    await api.post({ type: row.pinned ? 'unpin' : 'pin', seqs: [row.seq] });
    notify(row.pinned ? `Item ${row.seq} may be compacted again.` : `Item ${row.seq} and its group stay in every context.`);
  }, { class: 'quiet pin', 'aria-label': `${row.pinned ? 'Unpin' : 'Pin'} item ${row.seq}` });
}

/** `chosen` marks the item that the reader came for. */
export function passage({ api, id }, row, chosen) {
  const results = row.role === 'user' && row.parts.some(({ type }) => type === 'result' || type === 'error');
  const [name, kind] = ROLES[results ? 'result' : row.role] ?? ['Other', 'other'];
  // Dozens of tool definitions fold as one text.
  const parts = row.role === 'tools' ? [{ type: 'text', text: row.parts.map(({ text }) => text).join('\n') }] : row.parts;
  return h('article', { class: `passage kind-${kind} ${chosen ? 'chosen' : ''}`, 'data-seq': row.seq, tabindex: -1 },
    h('header', {},
      h('h3', {}, name),
      row.seq != null && h('span', { class: 'muted' }, `#${row.seq}`),
      h('span', { class: 'muted' }, count(row.tokens, 'token')),
      row.pinned && badge('pinned', 'busy'),
      row.seq == null && ['user', 'result'].includes(row.role) && badge('added by the service'),
      row.shortened && h('a', { class: 'badge degraded', href: link({ session: id, tab: 'history', seq: row.seq }) }, 'shortened: see original'),
      row.seq != null && pinButton(api, row)),
    parts.map((each) => part(each, row.role, chosen)));
}
