// What the context is made of.
import { h } from '../dom.js';
import { number, percent } from '../figures.js';

const NAMES = {
  overhead: 'Unseen overhead',
  tools: 'Tool definitions',
  instructions: 'Instructions',
  checkpoint: 'Summary and references',
  user: 'User messages',
  model: 'Model responses',
  results: 'Tool results',
  other: 'Other items',
};

export function breakdown({ tokens, parts }, limit) {
  const kinds = Object.entries(parts).filter(([, size]) => size > 0);
  const whole = Math.max(tokens, limit);
  const line = (kind, name, size) =>
    h(
      'tr',
      {},
      h('th', { scope: 'row' }, h('i', { class: `swatch kind-${kind}` }), name),
      h('td', { class: 'figure' }, number(size)),
      h('td', { class: 'figure muted' }, percent(size, limit)),
    );
  return [
    h('div', { class: 'heading' }, h('h2', {}, 'What it is made of')),
    h(
      'p',
      { class: 'total' },
      h('b', {}, percent(tokens, limit)),
      ` full: ${number(tokens)} of ${number(limit)} tokens`,
    ),
    h(
      'div',
      { class: 'stack' },
      kinds.map(([kind, size]) => h('span', { class: `kind-${kind}`, style: { width: `${(100 * size) / whole}%` } })),
    ),
    h(
      'table',
      { class: 'kinds' },
      h(
        'tbody',
        {},
        kinds.map(([kind, size]) => line(kind, NAMES[kind] ?? kind, size)),
        line('free', 'Free', whole - tokens),
      ),
    ),
  ];
}
