// What a session has spent and saved.
import { h, muted, update } from '../dom.js';
import { count, money, number, saving } from '../figures.js';

const line = ([name, figure]) => h('tr', {}, h('th', { scope: 'row' }, name), h('td', { class: 'figure' }, figure));
const card = (title, lines) =>
  h(
    'section',
    { class: 'card' },
    h('div', { class: 'heading' }, h('h2', {}, title)),
    h('table', { class: 'ledger' }, h('tbody', {}, lines.map(line))),
  );

function ledger({ account, policy }) {
  if (!account || (account.calls === 0 && account.cost === 0)) return muted('No model call yet, so nothing is spent.');
  const { observed } = account;
  const [fresh, cached, output] = policy.prices;
  return [
    h(
      'div',
      { class: 'sides' },
      card(`Cost of ${count(account.calls, 'model call')}`, [
        [
          observed ? 'Spent, with the whole history' : 'With the whole history it would be',
          money(account.cost_without),
        ],
        [observed ? 'With compaction it would be' : 'Spent, summaries included', money(account.cost)],
        [
          observed ? 'Would have saved' : 'Saved',
          h('b', {}, money(account.saved), saving(account) && ` (${saving(account)})`),
        ],
      ]),
      card(observed ? 'Tokens, with compaction' : 'Tokens', [
        ['Sent to the model', number(account.sent_tokens)],
        ['Spared', number(account.spared_tokens)],
        ['Sent afresh, as a checkpoint broke the cache', number(account.lost_cache_tokens)],
        ['Read by the summarizer', number(account.summary_input_tokens)],
        ['Written by the summarizer', number(account.summary_output_tokens)],
      ]),
    ),
    muted(
      `The policy's prices for a million tokens are ${fresh} fresh, ${cached} cached and ${output} written. The agent's own output is not counted. `,
      account.saved < 0 &&
        'A compaction costs a summary and the prompt cache at once, and pays for them over later calls.',
    ),
  ];
}

export function costTab(scope) {
  const element = h('div', { class: 'cost' });
  return {
    element,
    refresh: () => update(element, [scope.session.account, scope.session.policy], () => ledger(scope.session)),
  };
}
